import stringWidth from 'string-width'
import { formatCount } from '../../job/count-text.js'
import { escapeControlCharacters } from './text.js'

const MAX_COLUMN_WIDTH = 60
/** Columns are narrowed to this width before any is omitted. */
const MIN_COLUMN_WIDTH = 16
const COLUMN_SEPARATOR = ' │ '

export interface TableColumn {
  /** One or more lines, the same number for every column. */
  heading: string[]
  alignRight?: boolean
}

/** Lays out rows of text under headings. Its widths are fixed by the first rows, so that later ones can stream. */
export class Table {
  private readonly widths: number[]

  constructor(
    private readonly columns: readonly TableColumn[],
    firstRows: readonly string[][],
    screenWidth = Infinity,
  ) {
    const contentWidths = columns.map(({ heading }, i) =>
      [...heading, ...firstRows.map((row) => row[i])].reduce(
        (maxWidth, text) => Math.max(maxWidth, stringWidth(toDisplayText(text))),
        1,
      ),
    )
    const limitWidths = (widthLimit: number): number[] =>
      contentWidths.map((width, i) => (columns[i].alignRight ? width : Math.min(width, widthLimit)))
    const getTotalWidth = (widths: number[]): number =>
      widths.reduce((sum, width) => sum + width + COLUMN_SEPARATOR.length, -COLUMN_SEPARATOR.length)
    let widthLimit = MAX_COLUMN_WIDTH
    while (widthLimit > MIN_COLUMN_WIDTH && getTotalWidth(limitWidths(widthLimit)) > screenWidth) widthLimit--
    const widths = limitWidths(widthLimit)
    let usedWidth = -COLUMN_SEPARATOR.length
    this.widths = widths.filter((width, i) => {
      usedWidth += width + COLUMN_SEPARATOR.length
      return i === 0 || usedWidth <= screenWidth
    })
  }

  formatHeader(): string {
    const lines = (this.columns[0]?.heading ?? []).map((_, line) => this.columns.map(({ heading }) => heading[line]))
    return `${this.formatRows(lines)}${this.widths.map((width) => '─'.repeat(width)).join('─┼─')}\n`
  }

  formatRows(rows: readonly string[][]): string {
    return rows
      .map(
        (row) =>
          `${this.widths
            .map((width, i) => this.formatValue(row[i], width, this.columns[i].alignRight))
            .join(COLUMN_SEPARATOR)
            .trimEnd()}\n`,
      )
      .join('')
  }

  /** Reports the number of columns that exceed the screen width. */
  formatFooter(): string {
    const hiddenCount = this.columns.length - this.widths.length
    return hiddenCount > 0 ? `… and ${formatCount(hiddenCount, 'more column')}; --select picks columns\n` : ''
  }

  private formatValue(value: string, width: number, alignRight = false): string {
    let text = toDisplayText(value)
    // A truncated number would read as another number, so it overflows instead.
    if (!alignRight && stringWidth(text) > width) {
      const chars = [...text].slice(0, width)
      while (stringWidth(chars.join('')) >= width) chars.pop()
      text = `${chars.join('')}…`
    }
    const padding = ' '.repeat(Math.max(0, width - stringWidth(text)))
    return alignRight ? padding + text : text + padding
  }
}

function toDisplayText(text: string): string {
  return escapeControlCharacters(text.slice(0, 4 * MAX_COLUMN_WIDTH))
}
