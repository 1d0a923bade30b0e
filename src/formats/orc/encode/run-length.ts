// "Run Length Encoding" in the ORC specification.
import { ByteSink } from '../../../columnar/byte-sink.js'
import { ENCODER_WORKSPACE_BYTES, MAX_BYTE_LITERALS } from '../../../kernels/assembly/orc/constants.js'
import type { MemoryPool } from '../../../kernels/memory-pool.js'
import { withScratch } from '../../../kernels/scratch.js'
import { MAX_VARINT_BYTES } from '../../encodings/varint.js'
import { OutputStream } from './stream.js'

/** Values are buffered up to this size, so that small batches still make long runs. */
const PENDING_BYTES = 2 ** 15

abstract class RunEncoder extends OutputStream {
  /** The values that await encoding. */
  protected readonly pending = new ByteSink(0, this.pool)

  override get bufferedBytes(): number {
    return super.bufferedBytes + this.pending.length
  }

  override endRowGroup(): void {
    this.flush()
    super.endRowGroup()
  }

  override reset(): void {
    super.reset()
    this.pending.length = 0
  }

  /** Adds `byteCount` bytes of values, and returns the address at which the caller must store them. */
  protected appendPending(byteCount: number): number {
    const { pending } = this
    if (pending.length >= PENDING_BYTES) this.flush()
    const address = pending.reserveAddress(byteCount)
    pending.length += byteCount
    return address
  }

  protected flush(): void {
    const { pending } = this
    if (pending.length > 0) this.encodeRuns(pending.bytes.byteOffset, pending.length)
    pending.length = 0
  }

  protected override getRunPositions(_rowGroup: number): number[] {
    return [0]
  }

  protected abstract encodeRuns(values: number, byteCount: number): void
}

/** Encodes 64-bit values as integer RLE v2. */
export class IntegerRunEncoder extends RunEncoder {
  constructor(
    kind: number,
    pool: MemoryPool,
    private readonly sign: 'signed' | 'unsigned',
  ) {
    super(kind, pool)
  }

  /** Returns the address at which the caller must store the values. */
  appendValues(count: number): number {
    return this.appendPending(8 * count)
  }

  /** Appends the lengths of some rows of a string or list column, and returns their sum. */
  appendLengths(offsets: Int32Array, rows: Int32Array): number {
    const target = this.appendValues(rows.length)
    return this.pool.kernels.gatherOrcLengths(offsets.byteOffset, rows.byteOffset, rows.length, target)
  }

  protected encodeRuns(values: number, byteCount: number): void {
    const count = byteCount / 8
    const target = this.buffer.reserveAddress(count * MAX_VARINT_BYTES)
    this.buffer.length += withScratch((scratch) => {
      const workspace = scratch.allocate(ENCODER_WORKSPACE_BYTES)
      return scratch.kernels.encodeOrcIntegerRuns(values, count, this.sign === 'signed', workspace, target)
    })
  }
}

export class ByteRunEncoder extends RunEncoder {
  /** Returns the address at which the caller must store the values. */
  appendValues(count: number): number {
    return this.appendPending(count)
  }

  protected encodeRuns(values: number, count: number): void {
    const target = this.buffer.reserveAddress(count + Math.ceil(count / MAX_BYTE_LITERALS) + 1)
    this.buffer.length += this.pool.kernels.encodeOrcByteRuns(values, count, target)
  }
}

/** Bits continue across row groups, so a group can start inside a byte. That byte then starts a run. */
export class BooleanRunEncoder extends ByteRunEncoder {
  private partialByte = 0
  private usedBits = 0
  private readonly rowGroupBits = [0]

  /** `flags` is the address of a byte for each value, or 0 if all are true. */
  appendFlags(flags: number, count: number): void {
    const { partialByte, usedBits } = this
    const target = this.appendValues((usedBits + count) >> 3)
    this.partialByte = this.pool.kernels.packOrcBooleans(flags, count, partialByte, usedBits, target)
    this.usedBits = (usedBits + count) & 7
  }

  override endRowGroup(): void {
    super.endRowGroup()
    this.rowGroupBits.push(this.usedBits)
  }

  /** Pads the last byte, after the last row group has ended. */
  finish(): this {
    if (this.usedBits > 0) this.pending.appendByte(this.partialByte)
    this.flush()
    return this
  }

  override reset(): void {
    super.reset()
    this.partialByte = this.usedBits = 0
    this.rowGroupBits.length = 1
  }

  protected override getRunPositions(rowGroup: number): number[] {
    return [0, this.rowGroupBits[rowGroup]]
  }
}
