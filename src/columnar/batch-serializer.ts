import type { Batch } from './batch.js'
import type { ByteSink } from './byte-sink.js'
import { Column, Layout } from './column.js'
import { decodeDictionary } from './take.js'
import { type DataType, type Field, getChildFields, JSON_TYPE, STRING } from './types.js'

const HAS_NULLS = 1
const HAS_DICTIONARY = 2
const HAS_RAW_TEXT = 4
const IS_RAW_TEXT_JSON = 8
const IS_COMPACT_JSON = 16
const ALIGNMENT = 8

/** Appends a batch's arrays contiguously, for transfer to another thread or to a spill file. */
export function serializeBatch(batch: Batch, sink: ByteSink): void {
  appendArray(sink, Int32Array.of(batch.length), 1)
  for (const column of batch.columns) serializeColumn(column, sink)
}

/** The batches that `serializeBatch` wrote, as views of `bytes`, which must be 8-byte aligned. */
export function* deserializeBatches(bytes: Uint8Array, fields: readonly Field[]): Generator<Batch> {
  const reader = new ColumnDeserializer(bytes)
  while (reader.position < bytes.length) {
    const [length] = reader.readInts(1)
    yield { length, columns: fields.map((field) => reader.readColumn(field.type)) }
  }
}

function appendArray(sink: ByteSink, array: Uint8Array | Int32Array | Float64Array, count: number): void {
  sink.append(new Uint8Array(array.buffer, array.byteOffset, count * array.BYTES_PER_ELEMENT))
  sink.length = alignOffset(sink.length)
}

function alignOffset(offset: number): number {
  return Math.ceil(offset / ALIGNMENT) * ALIGNMENT
}

function serializeColumn(source: Column, sink: ByteSink): void {
  const column = (source.dictionary?.length ?? 0) > source.length ? decodeDictionary(source) : source
  const { length, valid, dictionary } = column
  const flags =
    (valid ? HAS_NULLS : 0) |
    (dictionary ? HAS_DICTIONARY : 0) |
    (source.rawText ? HAS_RAW_TEXT : 0) |
    (source.rawText?.type.kind === 'json' ? IS_RAW_TEXT_JSON : 0) |
    (source.isCompactJson ? IS_COMPACT_JSON : 0)
  appendArray(sink, Int32Array.of(length, flags), 2)
  if (valid) appendArray(sink, valid, length)
  if (source.rawText) serializeColumn(source.rawText, sink)
  if (dictionary) {
    appendArray(sink, column.ints, length)
    serializeColumn(dictionary, sink)
    return
  }
  if (column.layout === Layout.Bools) appendArray(sink, column.bytes, length)
  if (column.layout === Layout.Ints) appendArray(sink, column.ints, length * column.words)
  if (column.layout === Layout.Floats) appendArray(sink, column.floats, length)
  if (column.layout === Layout.Bytes || column.layout === Layout.Lists) appendArray(sink, column.offsets, length + 1)
  if (column.layout === Layout.Bytes) appendArray(sink, column.bytes, column.offsets[length])
  for (const child of column.children) serializeColumn(child, sink)
}

class ColumnDeserializer {
  position = 0

  constructor(private readonly source: Uint8Array) {}

  readColumn(type: DataType): Column {
    const [length, flags] = this.readInts(2)
    const readColumn = new Column(type, length)
    if (flags & HAS_NULLS) readColumn.valid = this.readBytes(length)
    if (flags & HAS_RAW_TEXT) readColumn.rawText = this.readColumn(flags & IS_RAW_TEXT_JSON ? JSON_TYPE : STRING)
    readColumn.isCompactJson = (flags & IS_COMPACT_JSON) !== 0
    if (flags & HAS_DICTIONARY) {
      readColumn.ints = this.readInts(length)
      readColumn.dictionary = this.readColumn(type)
      return readColumn
    }
    if (readColumn.layout === Layout.Bools) readColumn.bytes = this.readBytes(length)
    if (readColumn.layout === Layout.Ints) readColumn.ints = this.readInts(length * readColumn.words)
    if (readColumn.layout === Layout.Floats)
      readColumn.floats = new Float64Array(this.source.buffer, this.skip(8 * length), length)
    if (readColumn.layout === Layout.Bytes || readColumn.layout === Layout.Lists)
      readColumn.offsets = this.readInts(length + 1)
    if (readColumn.layout === Layout.Bytes) readColumn.bytes = this.readBytes(readColumn.offsets[length])
    readColumn.children = getChildFields(type).map((child) => this.readColumn(child.type))
    return readColumn
  }

  readInts(count: number): Int32Array {
    return new Int32Array(this.source.buffer, this.skip(4 * count), count)
  }

  private readBytes(count: number): Uint8Array {
    return new Uint8Array(this.source.buffer, this.skip(count), count)
  }

  private skip(size: number): number {
    const offset = this.source.byteOffset + this.position
    this.position = alignOffset(this.position + size)
    return offset
  }
}
