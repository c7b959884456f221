#include "postgres.h"

#include "port/atomics.h"
#include "storage/spin.h"

#include "pg/fence_board.h"

typedef struct FenceBoard
{
	pg_atomic_uint64 last_flush_ms;
	slock_t mutex;
	FenceNotice notices[61];
} FenceBoard;

static Size
board_size(void)
{
	return sizeof(FenceBoard);
}

static void
init_board(void *memory)
{
	FenceBoard *board = memset(memory, 0, sizeof(FenceBoard));

	pg_atomic_init_u64(&board->last_flush_ms, 0);
	SpinLockInit(&board->mutex);
}

const Segment fence_board_segment = {"timeid fences v1", board_size, init_board};

static FenceBoard *
shared_board(void)
{
	static FenceBoard *attached = NULL;

	if (attached == NULL)
		attached = attach_segment(&fence_board_segment);
	return attached;
}

void
post_notice(FenceNotice notice)
{
	FenceBoard *board = shared_board();

	SpinLockAcquire(&board->mutex);
	board->notices[notice.database % lengthof(board->notices)] = notice;
	SpinLockRelease(&board->mutex);
}

bool
find_notice(FenceNotice *notice)
{
	FenceBoard *board = shared_board();
	FenceNotice posted;

	SpinLockAcquire(&board->mutex);
	posted = board->notices[notice->database % lengthof(board->notices)];
	SpinLockRelease(&board->mutex);
	if (posted.database != notice->database || posted.file != notice->file ||
		posted.resets != notice->resets)
		return false;
	*notice = posted;
	return true;
}

int64
last_flush_ms(void)
{
	return (int64) pg_atomic_read_u64(&shared_board()->last_flush_ms);
}

void
note_flush(int64 milliseconds)
{
	pg_atomic_write_u64(&shared_board()->last_flush_ms, milliseconds);
}
