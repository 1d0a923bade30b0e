import { DuckDBInstance } from '@duckdb/node-api'

let connection

/** The rows of a query as DuckDB sees them, as JSON data: 64-bit integers, decimals and times are strings. */
export async function queryDuckDb(sql) {
  const settings = { autoinstall_known_extensions: 'false', threads: '1' }
  connection ??= DuckDBInstance.create(':memory:', settings).then((instance) => instance.connect())
  return (await (await connection).runAndReadAll(sql)).getRowObjectsJson()
}
