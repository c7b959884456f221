\pset format unaligned
\pset tuples_only on

SELECT ulid_encode(id), typeid_encode('user', id), typeid_encode('', id),
       ulid_decode(ulid_encode(id)) = id, ulid_decode(lower(ulid_encode(id))) = id,
       typeid_decode(typeid_encode('user', id), 'user') = id
FROM unnest('{017f22e2-79b0-7cc3-98c4-dc0c0c07398f, ffffffff-ffff-ffff-ffff-ffffffffffff}'::uuid[]) id;

-- The split is at the last underscore.
SELECT typeid_decode('pre_fix_00000000000000000000000000'),
       typeid_decode('pre_fix_00000000000000000000000001', 'pre_fix');

SELECT failures(
    $$ulid_decode('')$$,
    $$ulid_decode('01FWHE4YDGFK1SHH6W1G60EEC')$$,
    $$ulid_decode('01FWHE4YDGFK1SHH6W1G60EECF ')$$,
    $$ulid_decode('O1FWHE4YDGFK1SHH6W1G60EECF')$$,
    $$ulid_decode('80000000000000000000000000')$$,
    $$typeid_decode('user_01FWHE4YDGFK1SHH6W1G60EECF')$$,
    $$typeid_decode('User_01fwhe4ydgfk1shh6w1g60eecf')$$,
    $$typeid_decode('_01fwhe4ydgfk1shh6w1g60eecf')$$,
    $$typeid_decode('user__01fwhe4ydgfk1shh6w1g60eecf')$$,
    $$typeid_decode('user-01fwhe4ydgfk1shh6w1g60eecf')$$,
    $$typeid_decode('api_user:01fwhe4ydgfk1shh6w1g60eecf')$$,
    $$typeid_decode('user_')$$,
    $$typeid_decode('user_01fwhe4ydgfk1shh6w1g60eecf', 'team')$$,
    $$typeid_decode('01fwhe4ydgfk1shh6w1g60eecf', 'user')$$,
    $$typeid_decode('user_01fwhe4ydgfk1shh6w1g60eecf', 'user_')$$,
    $$typeid_encode('api2', gen_random_uuid())$$,
    $$typeid_encode(repeat('a', 64), gen_random_uuid())$$);

SELECT ulid_timestamp(code) = t, ulid_timestamp(ulid_decode(code)) = t,
       ulid_timestamp(ulid_decode(code)::text) = t
FROM (VALUES ('01ARZ3NDEKTSV4RRFFQ69G5FAV', timestamptz '2016-07-30 23:54:10.259Z'),
             ('7zzzzzzzzzzzzzzzzzzzzzzzzz', '10889-08-02 05:31:50.655Z')) known (code, t);
SELECT failures($$ulid_timestamp('42')$$);

-- What a URL router may be handed.
SELECT code, ulid_try_decode(code), typeid_try_decode(code, 'user'), base62_try_decode_uuid(code)
FROM unnest('{"", favicon.ico, 0000000000000000000000000A, 80000000000000000000000000,
    user_0000000000000000000000000a, team_0000000000000000000000000a}'::text[]) code;
SELECT failures($$typeid_try_decode('x', 'User')$$);
