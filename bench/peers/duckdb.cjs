// Runs the SQL in the first argument.
const { DuckDBInstance } = require('@duckdb/node-api')

DuckDBInstance.create(':memory:', { autoinstall_known_extensions: 'false' })
  .then((instance) => instance.connect())
  .then((connection) => connection.run(process.argv[2]))
  .then(() => process.exit(0))
