import { castColumn } from '../../columnar/cast.js'
import type { FailRow } from '../../columnar/cast-leaf.js'
import type { Column } from '../../columnar/column.js'
import { formatColumn, formatRows } from '../../columnar/formatting/format.js'
import type { RowFormat } from '../../columnar/formatting/row-formatter.js'
import { RAW_STYLE } from '../../columnar/formatting/style.js'
import { type Field, isLeaf, STRING } from '../../columnar/types.js'
import { MarquetryError } from '../../job/error.js'
import { formatSuggestion } from '../../job/suggest.js'
import type { Allocator } from '../../kernels/allocator.js'
import { checkText } from './code-points.js'
import { ID_COLUMN } from './types.js'

export interface DocumentId {
  namespace: string
  type: string
  /** The value of the modifier `n=` or `g=`. */
  number?: string
  group?: string
  local: string
}

const ID = /^id:([^:]+):([^:]+):(?:n=(\d+)|g=([^:]+))?:(.+)$/s
const ID_FORM = 'id:NAMESPACE:TYPE::KEY, with n=NUMBER or g=GROUP allowed between the two colons'
const COLONS_BEFORE_LOCAL = 4
/** In UTF-16 units. */
const MAX_ID_LENGTH = 65_536
const MAX_HEAD_LENGTH = 65_279
const PLACEHOLDER = /\{([^{}]+)\}/

/** The parts of a document id, or why it is none. */
export function parseId(text: string): DocumentId | string {
  const match = ID.exec(text)
  if (match === null) return `the id ${JSON.stringify(text.slice(0, 200))} is not of the form ${ID_FORM}`
  const [, namespace, type, number, group, local] = match
  if (text.length > MAX_ID_LENGTH || text.length - local.length > MAX_HEAD_LENGTH)
    return 'the id is longer than Vespa allows'
  // A comma separates the key/value pairs of an id.
  if (group?.includes(',')) return `the group ${JSON.stringify(group.slice(0, 200))} in the id contains a comma`
  if (number !== undefined && number.length > 18 && BigInt(number) >= 2n ** 63n)
    return `n=${number} in the id is beyond 2^63 - 1`
  return { namespace, type, number, group, local }
}

/** Formats the ids of `--id`, such as `id:shop:item::{sku}`. */
export class IdTemplate {
  /** For each placeholder, the index of its column. */
  readonly columns: number[]
  private readonly names: string[]
  private readonly format: RowFormat
  /** How many placeholders lie before the local part, where a colon would move what follows it. */
  private readonly headPlaceholderCount: number
  /** The bytes before the local part, if they are the same in every id; else infinite. */
  private readonly headBytes: number

  /** `documentType` is the one that the ids must name, if any is known. */
  constructor(
    template: string | undefined,
    fields: Field[],
    private readonly documentType: string | undefined,
  ) {
    const columnNames = fields.map(({ name }) => name)
    if (template === undefined && !columnNames.includes(ID_COLUMN))
      throw createUsageError(`Vespa documents need ids; add --id, such as 'id:shop:item::{${columnNames[0] ?? 'sku'}}'`)
    const segments = (template ?? `{${ID_COLUMN}}`).split(PLACEHOLDER)
    const literals = segments.filter((_, i) => i % 2 === 0)
    this.names = segments.filter((_, i) => i % 2 === 1)
    if (this.names.length === 0)
      throw createUsageError('--id names no {column}, so every row would overwrite the same document')
    this.columns = this.names.map((name) => {
      const index = columnNames.indexOf(name)
      if (index < 0)
        throw createUsageError(
          `--id names {${name}}, which is not a column of the output${formatSuggestion(name, columnNames)}`,
        )
      if (!isLeaf(fields[index].type))
        throw createUsageError(`--id names {${name}}, which is a ${fields[index].type.kind}`)
      return index
    })
    this.format = {
      fields: this.names.map((_, i) => ({ style: RAW_STYLE, prefix: literals[i] })),
      suffix: literals.at(-1),
    }
    const localPartIndex = literals.findIndex(
      (_, i) =>
        literals
          .slice(0, i + 1)
          .join('')
          .split(':').length > COLONS_BEFORE_LOCAL,
    )
    this.headPlaceholderCount = Math.max(0, localPartIndex)
    const head = `${literals[0].split(':', COLONS_BEFORE_LOCAL).join(':')}:`
    this.headBytes = localPartIndex === 0 ? Buffer.byteLength(head) : Infinity
    const error = localPartIndex === 0 ? this.getIdError(`${head}KEY`) : undefined
    if (error !== undefined) throw createUsageError(`--id: ${error}`)
    if (!'id:'.startsWith(literals[0].slice(0, 3))) throw createUsageError(`--id must be of the form ${ID_FORM}`)
  }

  /** A string column in `allocator`. `getFail` gives the callback that rejects a row because of one of its columns. */
  formatIds(columns: Column[], length: number, getFail: (column: string) => FailRow, allocator?: Allocator): Column {
    const segments = this.columns.map((index, i) => this.checkPart(columns[index], i, getFail(this.names[i])))
    const ids = formatRows(segments, this.format, 0, length, allocator)
    const fail = getFail(this.names.join(', '))
    checkText(ids, (row, reason) => fail(row, () => `in the id, ${reason()}`))
    for (const row of findRowsOfUnusualSize(ids.offsets, length, this.headBytes)) {
      const error = this.getIdError(ids.getString(row))
      if (error !== undefined) fail(row, () => error)
    }
    return ids
  }

  private checkPart(source: Column, index: number, fail: FailRow): Column {
    const reject = (row: number, reason: string): void => fail(row, () => reason)
    const column = source.type.kind === 'json' ? castColumn(source, STRING, reject) : source
    if (column.valid === null && index >= this.headPlaceholderCount) return column
    const texts = index < this.headPlaceholderCount ? formatColumn(column) : undefined
    for (let row = 0; row < column.length; row++) {
      if (column.isNull(row)) reject(row, 'it is null, and the id needs it')
      else if (texts?.getString(row).includes(':'))
        reject(row, 'it holds a colon, which only the last part of an id may')
    }
    return column
  }

  private getIdError(text: string): string | undefined {
    const id = parseId(text)
    if (typeof id === 'string') return id
    if (this.documentType === undefined || id.type === this.documentType) return undefined
    return `the id names the document type ${id.type}, but the schema declares ${this.documentType}`
  }
}

/** The ids whose size does not prove them valid. */
function findRowsOfUnusualSize(offsets: Int32Array, length: number, headBytes: number): number[] {
  const rows: number[] = []
  for (let row = 0; row < length; row++) {
    const size = offsets[row + 1] - offsets[row]
    if (size <= headBytes || size > MAX_ID_LENGTH) rows.push(row)
  }
  return rows
}

function createUsageError(reason: string): MarquetryError {
  return new MarquetryError('usage', reason)
}
