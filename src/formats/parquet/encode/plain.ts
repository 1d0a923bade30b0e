import type { ByteSink } from '../../../columnar/byte-sink.js'
import { type Column, Layout } from '../../../columnar/column.js'
import { getValueArray, getValueBytes } from '../../../columnar/linear-memory.js'
import type { Scratch } from '../../../kernels/scratch.js'
import { resolveDictionary } from '../../encodings/selection.js'
import { Physical } from '../metadata.js'

/**
 * Appends `rows`, which are not null, in the PLAIN encoding. Booleans take a byte each, as in statistics. The sink, the
 * staged column and `rows` are in linear memory.
 */
export function writePlain(sink: ByteSink, physical: number, column: Column, rows: Int32Array, scratch: Scratch): void {
  if (rows.length === 0) return
  if (column.layout === Layout.Bytes)
    writeByteArrays(sink, physical === Physical.ByteArray ? 4 : 0, column, rows, scratch)
  else writeFixedWidth(sink, physical, column, rows, scratch)
}

function writeFixedWidth(
  sink: ByteSink,
  physical: number,
  column: Column,
  rows: Int32Array,
  { kernels }: Scratch,
): void {
  const values = getValueArray(column).byteOffset
  const valueBytes = getValueBytes(column)
  const storedBytes = physical === Physical.Int32 || physical === Physical.Float ? 4 : valueBytes
  const { byteOffset: rowsAddress, length: rowCount } = rows
  const target = sink.reserveAddress(storedBytes * rowCount)
  if (physical === Physical.Float) kernels.writePlainFloats(values, rowsAddress, rowCount, target)
  else if (storedBytes < valueBytes) kernels.writePlainLowWords(values, rowsAddress, rowCount, target)
  else if (physical === Physical.FixedLenByteArray)
    kernels.writePlainDecimals(values, valueBytes, rowsAddress, rowCount, target)
  else kernels.gatherValues(values, valueBytes, rowsAddress, rowCount, target)
  sink.length += storedBytes * rowCount
}

function writeByteArrays(
  sink: ByteSink,
  prefixBytes: number,
  column: Column,
  rows: Int32Array,
  scratch: Scratch,
): void {
  const { kernels } = scratch
  const [{ bytes, offsets }, { byteOffset: entries, length: rowCount }] = resolveDictionary(column, rows, scratch)
  const target = sink.reserveAddress(prefixBytes * rowCount + kernels.sumLengths(offsets.byteOffset, entries, rowCount))
  sink.length +=
    kernels.writePlainBytes(bytes.byteOffset, offsets.byteOffset, prefixBytes, entries, rowCount, target) >>> 0
}
