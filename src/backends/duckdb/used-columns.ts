import type { DuckDBConnection } from '@duckdb/node-api'
import { foldCase } from '../../columnar/column-matcher.js'
import { createFileTable } from '../../datasource/file-table.js'
import type { ExecutionContext } from '../../execution/context.js'
import { inferFields } from '../../execution/infer-fields.js'
import type { Table } from './tables.js'

/** The properties of a `json_serialize_sql` node that concern columns. */
interface SqlNode {
  error?: boolean
  class?: string
  type?: string
  alias?: string
  table_name?: string
  ref_type?: string
  column_names?: string[]
  using_columns?: string[]
  column_name_alias?: string[]
  qualified_name?: { path?: string[] }
  function?: { function_name?: string }
}

/** These node types reference columns without naming them. */
const IMPLICIT_REFERENCE_TYPES = new Set(['STAR', 'POSITIONAL_REFERENCE', 'PIVOT', 'SHOW_REF', 'NATURAL'])
/** Other table functions may take a table's name, or a query, as text. */
const TABLE_FREE_FUNCTIONS = new Set(['unnest', 'range', 'generate_series'])

/** The names that a query uses: each is a path, of which any segment may be a column. */
class ColumnReferences {
  readonly paths: string[][] = []
  /** The aliases of its columns and tables. DuckDB puts the schema `main` before some functions. */
  readonly aliases = new Set(['main'])
  readonly relations = new Set<string>()
  isComplete = true

  visit(value: unknown): void {
    if (typeof value !== 'object' || value === null) return
    const node = value as SqlNode
    const renames = node.type === 'BASE_TABLE' && node.column_name_alias !== undefined
    const mayReadTables =
      node.type === 'TABLE_FUNCTION' && !TABLE_FREE_FUNCTIONS.has(node.function?.function_name ?? '')
    if (
      node.error ||
      renames ||
      mayReadTables ||
      IMPLICIT_REFERENCE_TYPES.has(node.type ?? '') ||
      IMPLICIT_REFERENCE_TYPES.has(node.ref_type ?? '')
    )
      this.isComplete = false
    if (node.class !== undefined && node.alias !== undefined) this.aliases.add(foldCase(node.alias))
    if (node.type === 'BASE_TABLE') this.relations.add(foldCase(node.alias ?? node.table_name ?? ''))
    if (node.column_names !== undefined) this.paths.push(node.column_names)
    for (const name of node.using_columns ?? []) this.paths.push([name])
    // In `name.lower()` a column stands where a function's schema would.
    const receiver = node.class === 'FUNCTION' ? (node.qualified_name?.path?.slice(0, -1) ?? []) : []
    if (receiver.length > 0) this.paths.push(receiver)
    for (const child of Object.values(value)) this.visit(child)
  }
}

/**
 * For each table, the columns that the query can read. Undefined where that may be any: it has a `*` or the like, a
 * table's name for its whole row, or a name missing from the tables' samples, which may appear later or be an error.
 */
export async function findUsedColumns(
  connection: DuckDBConnection,
  sql: string,
  tables: readonly Table[],
  context: ExecutionContext,
): Promise<string[][] | undefined> {
  const parseQuery = 'SELECT json_serialize_sql($sql::VARCHAR, skip_null := true, skip_empty := true)'
  const references = new ColumnReferences()
  references.visit(JSON.parse((await connection.runAndReadAll(parseQuery, { sql })).getRows()[0][0] as string))
  if (!references.isComplete) return undefined
  const sampledNames: string[][] = []
  for (const table of tables) sampledNames.push(await sampleColumnNames(table, context))
  const known = new Set([...sampledNames.flat().map(foldCase), ...references.aliases])
  const isKnown = (path: string[]) =>
    path.some((name) => known.has(foldCase(name))) && !references.relations.has(foldCase(path[path.length - 1]))
  if (sampledNames.some((names) => names.length === 0) || !references.paths.every(isKnown)) return undefined
  const referencedNames = references.paths.flat()
  const used = new Set(referencedNames.map(foldCase))
  return sampledNames.map((names) => {
    const usedNames = names.filter((name) => used.has(foldCase(name)))
    // A table needs a column, if only to count its rows.
    return [...new Set([...(usedNames.length > 0 ? usedNames : [names[0]]), ...referencedNames])]
  })
}

/** The column names in a sample from the start of a table. */
async function sampleColumnNames(
  { job: { type, scanFirst, ...job }, inputs }: Table,
  context: ExecutionContext,
): Promise<string[]> {
  return (await inferFields(createFileTable(inputs, job, context), context, job.threads)).map(({ name }) => name)
}
