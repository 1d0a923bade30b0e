import type { FailRow } from '../../columnar/cast-leaf.js'
import { findRowsWithInvalidText, INVALID_CODE_POINT } from '../../columnar/clean-text.js'
import type { Column } from '../../columnar/column.js'

/** Fails each row of a string column that has a code point which Vespa rejects. */
export function checkText(column: Column, fail: FailRow): void {
  for (const row of findRowsWithInvalidText(column)) fail(row, () => getTextError(column.getString(row)) as string)
}

/** Why Vespa rejects the text, if it does. */
export function getTextError(text: string): string | undefined {
  const codePoint = INVALID_CODE_POINT.exec(text)?.[0].codePointAt(0)
  if (codePoint === undefined) return undefined
  const hex = codePoint.toString(16).toUpperCase().padStart(4, '0')
  return `the text holds U+${hex}, which Vespa rejects; clean_text() in --select puts a space there`
}
