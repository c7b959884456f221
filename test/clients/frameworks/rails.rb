# usage: rails.rb migrate|widen|dump|load|insert|truncate, beside recipe.rb. These are db:* of a Rails app.
require "active_record"

ActiveRecord::Base.establish_connection(adapter: "postgresql", database: ENV["PGDATABASE"])
ActiveRecord::Migration.verbose = false
connection = ActiveRecord::Base.connection

case ARGV[0]
when "migrate"
  load "recipe.rb"
  CreateTables.migrate(:up)
when "widen"
  load "recipe.rb"
  ActiveRecord::Migrator.new(:up, [WidenOrders.new("WidenOrders", 1)], connection.schema_migration).migrate
when "dump"
  ActiveRecord::SchemaDumper.dump(connection, $stdout)
when "load"
  load "schema.rb"
when "insert"
  %w[events links].each do |table|
    puts Class.new(ActiveRecord::Base) { self.table_name = table }.create!.id
  end
when "truncate"
  connection.truncate_tables(*connection.tables)
end
