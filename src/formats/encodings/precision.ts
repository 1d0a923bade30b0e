import type { Column } from '../../columnar/column.js'
import { stageColumn } from '../../columnar/linear-memory.js'
import { createRowRange } from '../../columnar/take.js'
import { withScratch } from '../../kernels/scratch.js'
import { MinMax } from './min-max.js'
import { selectFlaggedRange } from './selection.js'

/** The most digits that a decimal column holds. */
export const MAX_PRECISION = 76

/** Whether any value of a decimal column has more than `precision` digits. */
export function exceedsPrecision(column: Column, precision: number): boolean {
  const max = 10n ** BigInt(precision) - 1n
  return exceedsRange(column, -max, max)
}

/** Whether a column of decimals, or of integers narrower than their slots, has a value that its type cannot hold. */
export function exceedsType(column: Column): boolean {
  const { type } = column
  if (type.kind === 'decimal') return exceedsPrecision(column, type.precision)
  if (type.kind !== 'int' || type.bits >= 32) return false
  const min = type.signed ? -(1n << BigInt(type.bits - 1)) : 0n
  return exceedsRange(column, min, min + (1n << BigInt(type.bits)) - 1n)
}

function exceedsRange(source: Column, min: bigint, max: bigint): boolean {
  return withScratch((scratch) => {
    const column = stageColumn(source, scratch)
    const { valid, length } = column
    const bounds = new MinMax(column.type, scratch, 0)
    bounds.update(
      column,
      valid ? selectFlaggedRange(valid, 0, length, scratch) : createRowRange(0, length, scratch),
      scratch,
    )
    const [actualMin, actualMax] = bounds.getBounds() ?? [min, max]
    return (actualMin as bigint) < min || (actualMax as bigint) > max
  })
}
