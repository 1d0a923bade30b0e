import { CLOSE_BRACE, COMMA, LINE_FEED, OPEN_BRACE } from '../../columnar/ascii.js'
import { ByteSink } from '../../columnar/byte-sink.js'
import { type Column, decodeUtf8 } from '../../columnar/column.js'
import { formatColumn } from '../../columnar/formatting/format.js'
import { JSON_STYLE } from '../../columnar/formatting/style.js'
import { findIdColumn, getVerb, INVALID_FIELDS_REASON, MISSING_VERB_REASON, OperationColumn } from './operation.js'
import { convertPositionText } from './position.js'
import type { DocumentType } from './sd.js'
import { InvalidTensor, readTensor } from './tensor.js'
import { ID_COLUMN, type VespaType } from './types.js'

const PASS_THROUGH_ADVICE = 'marquetry feed sends a feed as it is, and --rejects collects such operations'
const LINE_START = Buffer.from(`{"${ID_COLUMN}":`)
const STRING_OR_NUMBER = /("(?:[^"\\]+|\\.)*")|-?\d[\d.eE+-]*/g

export interface Rejection {
  reason: string
  column?: string
}

/** Rewrites the puts of a feed as NDJSON, with the id beside the fields and each declared field in its canonical form. */
export class Flattener {
  readonly sink = new ByteSink()
  /** The JSON of the id columns of the current batch. */
  private readonly formattedIds = new Map<Column, Column>()
  private readonly declared?: { name: string; key: Uint8Array; type: VespaType; hasAlternativeForms: boolean }[]

  constructor(type: DocumentType | undefined) {
    this.declared =
      type &&
      [...type.fields].map(([name, type]) => ({
        name,
        key: Buffer.from(`,"${name}":`),
        type,
        hasAlternativeForms: hasAlternativeForms(type),
      }))
  }

  /** Starts the lines of another batch. */
  reset(): void {
    this.sink.length = 0
    this.formattedIds.clear()
  }

  /** Adds a line for a row of `createOperationFields`, or tells why the operation is no document. */
  add(columns: Column[], row: number): Rejection | undefined {
    const { sink } = this
    const idColumn = findIdColumn(columns, row)
    if (idColumn < 0) return { reason: MISSING_VERB_REASON }
    const verb = getVerb(idColumn)
    if (verb !== 'put')
      return {
        reason: `only a put can be a row, and this is ${verb === 'update' ? 'an' : 'a'} ${verb}; ${PASS_THROUGH_ADVICE}`,
      }
    if (!columns[OperationColumn.Condition].isNull(row))
      return { reason: `a row cannot store a condition; ${PASS_THROUGH_ADVICE}` }
    const start = sink.length
    const ids = this.formattedIds.get(columns[idColumn]) ?? formatColumn(columns[idColumn], JSON_STYLE)
    this.formattedIds.set(columns[idColumn], ids)
    sink.append(LINE_START)
    sink.append(ids.bytes, ids.offsets[row], ids.offsets[row + 1])
    const fields = columns[OperationColumn.Fields]
    const rejection = fields.isNull(row) ? undefined : this.addFields(fields, row)
    sink.appendByte(CLOSE_BRACE)
    sink.appendByte(LINE_FEED)
    if (rejection !== undefined) sink.length = start
    return rejection
  }

  private addFields(fields: Column, row: number): Rejection | undefined {
    const { sink, declared } = this
    if (declared === undefined) {
      const { bytes, offsets } = fields
      if (bytes[offsets[row]] !== OPEN_BRACE) return { reason: INVALID_FIELDS_REASON }
      if (offsets[row + 1] - offsets[row] > 2) sink.appendByte(COMMA)
      sink.append(bytes, offsets[row] + 1, offsets[row + 1] - 1)
      return undefined
    }
    for (let i = 0; i < declared.length; i++) {
      const { bytes, offsets, valid } = fields.children[i]
      if (valid !== null && valid[row] === 0) continue
      const { name, key, type, hasAlternativeForms } = declared[i]
      sink.append(key)
      try {
        const text =
          type.kind === 'tensor' || hasAlternativeForms
            ? normalizeValue(decodeUtf8(bytes, offsets[row], offsets[row + 1]), type)
            : undefined
        if (text === undefined) sink.append(bytes, offsets[row], offsets[row + 1])
        else sink.appendText(text)
      } catch (error) {
        if (error instanceof InvalidTensor) return { reason: error.reason, column: name }
        throw error
      }
    }
    return undefined
  }
}

function hasAlternativeForms(type: VespaType): boolean {
  if (type.kind === 'struct') return [...type.fields.values()].some(hasAlternativeForms)
  return type.kind === 'array' ? hasAlternativeForms(type.item) : type.kind === 'map' || type.kind === 'position'
}

/** Undefined where the text has that form already. */
function normalizeValue(text: string, type: VespaType): string | undefined {
  if (type.kind === 'tensor') return JSON.stringify(readTensor(JSON.parse(text), type, (cell) => cell))
  if (text !== '[]' && !text.includes('"key":') && !text.includes(';')) return undefined
  // Vespa reads a scalar from its text, so a number means the same in quotes, where it keeps all its digits.
  const quoted = text.replace(STRING_OR_NUMBER, (token, string) => string ?? `"${token}"`)
  return formatNormalized(JSON.parse(quoted), type)
}

/** A map may be a list of keys and values, and a position text. What fits no form is left for the JSON reader to reject. */
function formatNormalized(json: unknown, type: VespaType | undefined): string {
  if (typeof json === 'string' && type?.kind === 'position') return convertPositionText(json) ?? JSON.stringify(json)
  if (typeof json !== 'object' || json === null || type === undefined) return JSON.stringify(json ?? null)
  if (Array.isArray(json) && type.kind === 'array') return `[${json.map((item) => formatNormalized(item, type.item))}]`
  const isEntryList =
    Array.isArray(json) && type.kind === 'map' && json.every((entry) => typeof entry?.key === 'string')
  if (Array.isArray(json) && !isEntryList) return JSON.stringify(json)
  const entries = Array.isArray(json) ? json.map(({ key, value }) => [key, value]) : Object.entries(json)
  const getMemberType = (key: string): VespaType | undefined =>
    type.kind === 'map' ? type.value : type.kind === 'struct' ? type.fields.get(key) : undefined
  return `{${entries.map(([key, value]) => `${JSON.stringify(key)}:${formatNormalized(value, getMemberType(key))}`)}}`
}
