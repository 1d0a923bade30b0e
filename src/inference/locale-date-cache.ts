import type { ColumnBuilder } from '../columnar/builder.js'
import type { FieldList } from '../columnar/parsing/field-parser.js'
import { DATE_CACHE_BITS, DATE_CACHE_ENTRY_BYTES, StatisticsSlot } from '../kernels/assembly/fields/constants.js'
import type { MemoryPool } from '../kernels/memory-pool.js'
import type { DateOrder } from './locale-dates.js'

/** Remembers dates in a locale's notation, so that a kernel converts their later occurrences. */
export class LocaleDateCache {
  /** The flags that were inserted with the dates that `appendCachedDates` last found. */
  flags = 0
  private readonly address: number
  private readonly statistics: Int32Array

  constructor(private readonly pool: MemoryPool) {
    const entries = pool.bytes(DATE_CACHE_ENTRY_BYTES << DATE_CACHE_BITS)
    this.address = entries.byteOffset
    this.statistics = pool.ints(StatisticsSlot.Count)
    pool.kernels.fillMemory(this.address, 0, entries.length)
  }

  insertDate(
    { address, stride }: FieldList,
    index: number,
    order: DateOrder | null,
    days: number,
    flags: number,
  ): void {
    this.pool.kernels.insertCachedDate(this.address, address + index * stride, getVariant(order), days, flags)
  }

  /** Appends to a date column from the index `start`, and returns the index of the first field that is not cached. */
  appendCachedDates(fields: FieldList, start: number, order: DateOrder | null, builder: ColumnBuilder): number {
    const { statistics } = this
    statistics[StatisticsSlot.ValueCount] = statistics[StatisticsSlot.Seen] = 0
    builder.reserve(fields.length - start)
    const count = this.pool.kernels.readCachedDates(
      this.address,
      fields.address + start * fields.stride,
      fields.stride,
      fields.length - start,
      getVariant(order),
      builder.ints.byteOffset + 4 * builder.length,
      builder.valid.byteOffset + builder.length,
      statistics.byteOffset,
    )
    builder.length += count
    builder.nulls += count - statistics[StatisticsSlot.ValueCount]
    this.flags = statistics[StatisticsSlot.Seen]
    return start + count
  }
}

function getVariant(order: DateOrder | null): number {
  return order === null ? 0 : order === 'day-first' ? 1 : 2
}
