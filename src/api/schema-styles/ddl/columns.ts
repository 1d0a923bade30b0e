import { formatPath } from '../../../columnar/type-text.js'
import { type DataType, type Field, formatType, isLeaf, type LeafType, STRING } from '../../../columnar/types.js'
import { MarquetryError } from '../../../job/error.js'
import type { SqlDialect } from '../dialects.js'
import { type LeafMapping, mapAvroLeaf, mapOrcLeaf, mapParquetLeaf, mapTextLeaf } from './leaf-types.js'

export const TABLE_FORMATS = ['parquet', 'orc', 'avro', 'csv', 'tsv', 'ndjson'] as const
export type TableFormat = (typeof TABLE_FORMATS)[number]

/** Declares columns for one dialect and one stored format. Throws `unsupported` for a column that it cannot read. */
export class ColumnDeclarer {
  /** What the reader of the statement must know about some columns. */
  readonly comments: string[] = []

  constructor(
    private readonly dialect: SqlDialect,
    private readonly format: TableFormat,
    private readonly isSparkCompatible: boolean,
  ) {}

  declareColumns(fields: readonly Field[]): string[] {
    assertDistinctNames(fields)
    const isDelimited = this.format === 'csv' || this.format === 'tsv'
    return fields.map(({ name, type }) => {
      // Hive's CSV reader has only strings, and a nested value in CSV is JSON text.
      const isText = isDelimited && (this.dialect !== 'spark' || !isLeaf(type))
      return `${quoteIdentifier(name)} ${isText ? 'string' : this.formatType(type, [name])}`
    })
  }

  declarePartitionColumns(fields: readonly Field[]): string[] {
    return fields.map(({ name, type }) => {
      const mapping = mapTextLeaf(isLeaf(type) ? type : STRING, this.dialect)
      return `${quoteIdentifier(name)} ${this.resolveMapping(mapping, type, [name])}`
    })
  }

  private formatType(type: DataType, path: string[]): string {
    switch (type.kind) {
      case 'list':
        return `array<${this.formatType(type.item.type, [...path, '[]'])}>`
      case 'map': {
        const keyType = this.formatType(this.format === 'ndjson' ? STRING : type.key.type, [...path, '[]'])
        return `map<${keyType},${this.formatType(type.value.type, [...path, '[]'])}>`
      }
      case 'struct': {
        assertDistinctNames(type.fields)
        const members = type.fields.map(
          (field) => `${quoteIdentifier(field.name)}:${this.formatType(field.type, [...path, field.name])}`,
        )
        return `struct<${members.join(',')}>`
      }
      default:
        return this.resolveMapping(this.mapLeaf(type), type, path)
    }
  }

  private mapLeaf(type: LeafType): LeafMapping {
    const { dialect, format } = this
    if (format === 'parquet') return mapParquetLeaf(type, dialect, this.isSparkCompatible)
    if (format === 'orc') return mapOrcLeaf(type, dialect)
    if (format === 'avro') return mapAvroLeaf(type)
    // Only Spark reads a JSON value of any kind into a string column.
    if (format === 'ndjson' && type.kind === 'json' && dialect !== 'spark') return { remedy: 'convert it to Parquet' }
    return mapTextLeaf(type, dialect)
  }

  private resolveMapping(mapping: LeafMapping, type: DataType, path: string[]): string {
    if ('remedy' in mapping) {
      const reason = `--dialect ${this.dialect} cannot read ${formatType(type)} from ${this.format}; ${mapping.remedy}`
      throw new MarquetryError('unsupported', reason, { column: formatPath(path) })
    }
    if (mapping.comment !== undefined) this.comments.push(`${formatPath(path)} ${mapping.comment}`)
    return mapping.sql
  }
}

export function quoteIdentifier(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``
}

export function assertDistinctNames(fields: readonly Field[]): void {
  const namesByLowerCase = new Map<string, string>()
  for (const { name } of fields) {
    const otherName = namesByLowerCase.get(name.toLowerCase())
    if (otherName !== undefined)
      throw new MarquetryError(
        'unsupported',
        `SQL engines cannot tell ${otherName} from ${name}; convert with --names snake first`,
      )
    namesByLowerCase.set(name.toLowerCase(), name)
  }
}
