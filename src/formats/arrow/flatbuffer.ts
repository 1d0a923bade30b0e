import type { RecordBatch, Schema } from '@uwdata/flechette'
import { MessageHeader } from '@uwdata/flechette/src/constants.js'
import { decodeBlocks } from '@uwdata/flechette/src/decode/block.js'
import { decodeDictionaryBatch } from '@uwdata/flechette/src/decode/dictionary-batch.js'
import { decodeRecordBatch } from '@uwdata/flechette/src/decode/record-batch.js'
import { decodeSchema } from '@uwdata/flechette/src/decode/schema.js'
import { readInt16, readInt32, readInt64, readObject, readUint8 } from '@uwdata/flechette/src/util/read.js'
import { MarquetryError } from '../../job/error.js'
import { MAX_NESTING } from '../../job/limits.js'
import { createCorruptArrowError } from './errors.js'

/** Where a message lies: its prefix and metadata, then its body. */
export interface Block {
  offset: number
  metadataLength: number
  bodyLength: number
}

export type Message = { bodyLength: number } & (
  | { kind: 'schema'; schema: Schema }
  | { kind: 'dictionary'; id: number; isDelta: boolean; batch: RecordBatch }
  | { kind: 'record'; batch: RecordBatch }
)

export interface Footer {
  schema: Schema
  dictionaries: Block[]
  records: Block[]
}

/** The first version that Arrow's own readers still take; it is from 2017. */
const V4 = 3
const V5 = 4
const UNION = 14

/** The slots of the tables in Message.fbs, Schema.fbs and File.fbs, as offsets in their vtables. */
const MESSAGE = { version: 4, type: 6, header: 8, bodyLength: 10 }
const FOOTER = { version: 4, schema: 6, dictionaries: 8, records: 10 }
const SCHEMA = { fields: 6, metadata: 8 }
const FIELD = { name: 4, typeId: 8, type: 10, children: 14, metadata: 16 }
const KEY_VALUE = { key: 4, value: 6 }
const RECORD_BATCH = { nodes: 6, buffers: 8, variadicCounts: 12 }
const DICTIONARY_DATA = 6
const UNION_IDS = 6

/** Validates the lengths that metadata declares, for which flechette would allocate without a check. */
class Verifier {
  /** Tables may be shared, so the size of the metadata does not bound the cost of a traversal. */
  private remainingByteBudget: number

  constructor(private readonly bytes: Uint8Array) {
    this.remainingByteBudget = 16 * bytes.length
  }

  /** The offset of a table's slot, or 0 if it is absent. */
  findSlot(table: number, slot: number): number {
    return readObject(this.bytes, table)(slot, (_: Uint8Array, offset: number) => offset, 0)
  }

  /** Returns the offset of the first item, and the item count. */
  checkVector(table: number, slot: number, stride: number): [first: number, count: number] {
    const offset = this.findSlot(table, slot)
    if (offset === 0) return [0, 0]
    const base = offset + readInt32(this.bytes, offset)
    const count = readInt32(this.bytes, base)
    this.remainingByteBudget -= count * stride
    if (base < 0 || count < 0 || base + 4 + count * stride > this.bytes.length || this.remainingByteBudget < 0) {
      throw createCorruptArrowError(`a vector of ${count} items exceeds its metadata of ${this.bytes.length} bytes`)
    }
    return [base + 4, count]
  }

  checkSchema(table: number): void {
    this.checkMetadata(table, SCHEMA.metadata)
    this.checkFields(table, SCHEMA.fields, 0)
  }

  checkRecordBatch(table: number): void {
    this.checkVector(table, RECORD_BATCH.nodes, 16)
    this.checkVector(table, RECORD_BATCH.buffers, 16)
    this.checkVector(table, RECORD_BATCH.variadicCounts, 8)
  }

  private checkFields(table: number, slot: number, depth: number): void {
    // A map takes two levels in Arrow.
    if (depth > 2 * MAX_NESTING + 1) throw createNestingError()
    const [first, count] = this.checkVector(table, slot, 4)
    for (let field = first; field < first + 4 * count; field += 4) {
      this.checkVector(field, FIELD.name, 1)
      if (this.bytes[this.findSlot(field, FIELD.typeId)] === UNION)
        this.checkVector(this.findSlot(field, FIELD.type), UNION_IDS, 4)
      this.checkMetadata(field, FIELD.metadata)
      this.checkFields(field, FIELD.children, depth + 1)
    }
  }

  private checkMetadata(table: number, slot: number): void {
    const [first, count] = this.checkVector(table, slot, 4)
    for (let pair = first; pair < first + 4 * count; pair += 4) {
      this.checkVector(pair, KEY_VALUE.key, 1)
      this.checkVector(pair, KEY_VALUE.value, 1)
    }
  }
}

export function createNestingError(): MarquetryError {
  return new MarquetryError('limit', `the schema nests deeper than ${MAX_NESTING} levels`)
}

export function decodeMessage(bytes: Uint8Array): Message {
  return wrapDecodeErrors(() => {
    const get = readObject(bytes, 0)
    const version = checkVersion(get(MESSAGE.version, readInt16, 0))
    const bodyLength = get(MESSAGE.bodyLength, readInt64, 0)
    const verifier = new Verifier(bytes)
    const header = verifier.findSlot(0, MESSAGE.header)
    switch (header > 0 && bodyLength >= 0 && get(MESSAGE.type, readUint8, 0)) {
      case MessageHeader.Schema:
        verifier.checkSchema(header)
        return { kind: 'schema', bodyLength, schema: decodeSchema(bytes, header, version) }
      case MessageHeader.RecordBatch:
        verifier.checkRecordBatch(header)
        return { kind: 'record', bodyLength, batch: decodeRecordBatch(bytes, header, version) }
      case MessageHeader.DictionaryBatch: {
        verifier.checkRecordBatch(verifier.findSlot(header, DICTIONARY_DATA))
        const { id, isDelta, data } = decodeDictionaryBatch(bytes, header, version)
        if (data) return { kind: 'dictionary', bodyLength, id, isDelta, batch: data }
      }
    }
    throw createCorruptArrowError('a message is not part of a table')
  })
}

export function decodeFooter(bytes: Uint8Array): Footer {
  return wrapDecodeErrors(() => {
    const get = readObject(bytes, 0)
    const version = checkVersion(get(FOOTER.version, readInt16, 0))
    const verifier = new Verifier(bytes)
    const schema = verifier.findSlot(0, FOOTER.schema)
    if (schema === 0) throw createCorruptArrowError('its footer has no schema')
    verifier.checkSchema(schema)
    const [dictionaries, records] = [FOOTER.dictionaries, FOOTER.records].map((slot) => {
      verifier.checkVector(0, slot, 24)
      return get(slot, decodeBlocks, [])
    })
    return { schema: decodeSchema(bytes, schema, version), dictionaries, records }
  })
}

function checkVersion(version: number): typeof V4 | typeof V5 {
  if (version === V4 || version === V5) return version
  throw createCorruptArrowError(`its metadata has version ${version + 1}, where 4 and 5 are in use`)
}

function wrapDecodeErrors<T>(decode: () => T): T {
  try {
    return decode()
  } catch (error) {
    throw error instanceof MarquetryError
      ? error
      : createCorruptArrowError(`its metadata is not valid (${(error as Error).message})`)
  }
}
