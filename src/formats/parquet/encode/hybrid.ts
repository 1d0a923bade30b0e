// The RLE and bit-packing hybrid. Each function appends whole runs to a sink in linear memory, so outputs can be joined.
import type { ByteSink } from '../../../columnar/byte-sink.js'
import type { Kernels } from '../../../kernels/instance.js'

/** A run header of up to five bytes, and a value of up to two. */
const MAX_RUN_BYTES = 7
/** The values after the last whole group of eight are written as runs. */
const MAX_TAIL_BYTES = 8 * MAX_RUN_BYTES

/** At worst every group of eight values is a run of its own. */
function getMaxEncodedBytes(valueCount: number, bitWidth: number): number {
  return Math.ceil(valueCount / 8) * (bitWidth + 3) + MAX_TAIL_BYTES
}

export function writeRun(kernels: Kernels, sink: ByteSink, value: number, valueCount: number, bitWidth: number): void {
  if (valueCount === 0) return
  const target = sink.reserveAddress(MAX_RUN_BYTES)
  sink.length += kernels.writeHybridRun(value, valueCount, bitWidth, target)
}

/** `getBitWidth` is from 1 to 16, and `valuesAddress` that of i32 values. */
export function writeHybrid(
  kernels: Kernels,
  sink: ByteSink,
  valuesAddress: number,
  valueCount: number,
  bitWidth: number,
): void {
  const target = sink.reserveAddress(getMaxEncodedBytes(valueCount, bitWidth))
  sink.length += kernels.writeHybridWords(valuesAddress, valueCount, bitWidth, target)
}

export function writeFlags(kernels: Kernels, sink: ByteSink, flagsAddress: number, flagCount: number): void {
  const target = sink.reserveAddress(getMaxEncodedBytes(flagCount, 1))
  sink.length += kernels.writeHybridFlags(flagsAddress, flagCount, target)
}

/** Writes `rowCount` flags of which those at `setRows`, which ascend, are set. */
export function writeSparseFlags(kernels: Kernels, sink: ByteSink, setRows: Int32Array, rowCount: number): void {
  const target = sink.reserveAddress((2 * setRows.length + 1) * MAX_RUN_BYTES)
  sink.length += kernels.writeHybridSparseFlags(setRows.byteOffset, setRows.length, rowCount, target)
}
