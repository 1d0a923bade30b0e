import type { Schema } from '../../../columnar/types.js'
import { COMPAT_KEY } from '../../../formats/parquet/spark-types.js'
import { MarquetryError } from '../../../job/error.js'
import type { Description } from '../../schema.js'
import { SQL_DIALECTS, type SqlDialect } from '../dialects.js'
import { getAvroFields } from './avro-fields.js'
import { assertDistinctNames, ColumnDeclarer, quoteIdentifier, TABLE_FORMATS, type TableFormat } from './columns.js'

const BINARY_FORMATS = ['parquet', 'orc', 'avro']
/** Spark and Hive expand variables anywhere in a statement, inside quotes too. */
const VARIABLE = /\$\{[^}]*\}/

interface Table extends Schema {
  name: string
  format: TableFormat
  isSparkCompatible: boolean
  partitionColumns: readonly string[]
  location?: string
}

interface Declarations {
  columns: string[]
  partitionColumns: string[]
  comments: string[]
}

/**
 * A `CREATE TABLE` statement. Without a dialect it is in Hive's syntax if all the engines then read the same values,
 * and otherwise in Spark's, which the other engines reject.
 */
export function formatDdl(description: Description, name: string, dialect?: SqlDialect): string {
  const table = describeTable(description, name)
  if (dialect !== undefined) return formatStatement(table, declare(table, dialect), dialect)
  const portable = declarePortably(table)
  if (portable !== undefined) return formatStatement(table, portable, 'hive')
  const declarations = declare(table, 'spark')
  declarations.comments.unshift(
    'This is for Spark. --dialect hive and --dialect athena give the statements for those engines',
  )
  return formatStatement(table, declarations, 'spark')
}

function describeTable({ fields, metadata, format, location, partitionColumns }: Description, name: string): Table {
  const table = { fields, metadata, location, partitionColumns, name: name.toLowerCase().replace(/[^a-z\d]+/g, '_') }
  // Other than a directory, a text input stands for the Parquet that it converts to.
  if (location === undefined && !BINARY_FORMATS.includes(format ?? ''))
    return { ...table, format: 'parquet', isSparkCompatible: true }
  const storedFormat = TABLE_FORMATS.find((tableFormat) => tableFormat === format)
  if (storedFormat !== undefined)
    return { ...table, format: storedFormat, isSparkCompatible: metadata[COMPAT_KEY] === 'spark' }
  const reason = `a table's files are one of ${TABLE_FORMATS.join(', ')}, and these are ${format ?? 'of several formats'}`
  throw new MarquetryError('unsupported', `${reason}; convert the directory first`, { file: location })
}

function declare(table: Table, dialect: SqlDialect): Declarations {
  const { fields, metadata, format } = table
  assertDistinctNames(fields)
  const partitionFields = table.partitionColumns.flatMap((name) => fields.find((field) => field.name === name) ?? [])
  const dataFields = fields.filter((field) => !partitionFields.includes(field))
  const declarer = new ColumnDeclarer(dialect, format, table.isSparkCompatible)
  const columns = declarer.declareColumns(
    format === 'avro' ? getAvroFields({ fields: dataFields, metadata }) : dataFields,
  )
  const partitionColumns = declarer.declarePartitionColumns(partitionFields)
  const { comments } = declarer
  if (format === 'csv' || format === 'tsv') {
    comments.push(`The files must be as Marquetry writes ${format.toUpperCase()}: UTF-8, with a header`)
    if (dialect !== 'spark') comments.push('No value may contain a line break, and a null is read as an empty string')
    else if (columns.length === 1) comments.push('Spark skips empty lines, so the column may not contain nulls')
  }
  return { columns, partitionColumns, comments }
}

function declarePortably(table: Table): Declarations | undefined {
  if (!BINARY_FORMATS.includes(table.format)) return undefined
  try {
    const all = SQL_DIALECTS.map((dialect) => declare(table, dialect))
    if (new Set(all.map(({ columns, partitionColumns }) => String([columns, partitionColumns]))).size > 1)
      return undefined
    return { ...all[0], comments: [...new Set(all.flatMap(({ comments }) => comments))] }
  } catch (error) {
    if (error instanceof MarquetryError) return undefined
    throw error
  }
}

function formatStatement(
  table: Table,
  { columns, partitionColumns, comments }: Declarations,
  dialect: SqlDialect,
): string {
  const { format, location } = table
  const name = quoteIdentifier(table.name)
  // Spark's own Avro source is not part of its distribution, so it reads Avro through Hive.
  const isSparkSyntax = dialect === 'spark' && format !== 'avro'
  const isExternal = location !== undefined && !isSparkSyntax
  const hasHeader = format === 'csv' || format === 'tsv'
  const formatList = (items: string[]): string => `(\n${items.map((item) => `  ${item}`).join(',\n')}\n)`
  const clauses = [
    ...comments.map((comment) => `-- ${comment.replace(/[\p{Cc};]/gu, ' ')}.`),
    `CREATE ${isExternal ? 'EXTERNAL ' : ''}TABLE ${name} ${formatList(columns)}`,
    isSparkSyntax && formatSparkSource(format),
    partitionColumns.length > 0 && `PARTITIONED BY ${formatList(partitionColumns)}`,
    !isSparkSyntax && formatHiveStorage(format),
    location && `LOCATION '${location.replace(/[\\']/g, '\\$&')}'`,
    !isSparkSyntax && hasHeader && "TBLPROPERTIES ('skip.header.line.count' = '1')",
  ]
  const repair = partitionColumns.length > 0 && location ? `MSCK REPAIR TABLE ${name};\n` : ''
  const statement = `${clauses.filter(Boolean).join('\n')};\n${repair}`
  const variable = VARIABLE.exec(statement)?.[0]
  if (variable === undefined) return statement
  throw new MarquetryError('unsupported', `SQL engines would expand ${variable} in a name or a path; rename it first`)
}

function formatSparkSource(format: TableFormat): string {
  if (format === 'ndjson') return "USING JSON\nOPTIONS (mode 'FAILFAST')"
  if (format !== 'csv' && format !== 'tsv') return `USING ${format.toUpperCase()}`
  // With the default nullValue, a quoted empty string would be null too.
  const syntax = `sep '${formatDelimiter(format)}', escape '"', multiLine 'true', nullValue '\\u0000'`
  return `USING CSV\nOPTIONS (header 'true', enforceSchema 'false', mode 'FAILFAST', ${syntax})`
}

function formatHiveStorage(format: TableFormat): string {
  if (format === 'ndjson') return "ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe'\nSTORED AS TEXTFILE"
  if (format !== 'csv' && format !== 'tsv') return `STORED AS ${format.toUpperCase()}`
  // The default escapeChar would remove every backslash.
  const properties = `'separatorChar' = '${formatDelimiter(format)}', 'escapeChar' = '\\u0000'`
  return `ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'\nWITH SERDEPROPERTIES (${properties})\nSTORED AS TEXTFILE`
}

function formatDelimiter(format: 'csv' | 'tsv'): string {
  return format === 'csv' ? ',' : '\\t'
}
