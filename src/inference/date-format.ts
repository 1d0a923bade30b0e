import { DatePattern } from '../columnar/scalars/date-pattern.js'
import { MarquetryError } from '../job/error.js'
import type { DateOrder } from './locale-dates.js'

/** The value of `--date-format`. */
export class DateFormat extends DatePattern {
  /** The order of day and month where the year comes last, which then holds for other notations too. */
  readonly order: DateOrder | null = null

  constructor(pattern: string) {
    super(pattern, {
      isLenient: true,
      createTokenError: (token) => createPatternError(pattern, `has the unknown part ${token}`),
    })
    const [year, month, day] = [
      this.findField('year', 'shortYear'),
      this.findField('month', 'monthName'),
      this.findField('day'),
    ]
    if (year < 0 || month < 0 || day < 0 || this.elements.findLastIndex(({ field }) => field === 'month') > month)
      throw createPatternError(pattern, 'needs one year, one month and one day')
    if (year > day && this.elements[month].field === 'month') this.order = day < month ? 'day-first' : 'month-first'
  }
}

function createPatternError(pattern: string, reason: string): MarquetryError {
  const example = 'as in dd/MM/yyyy HH:mm:ss or %d/%m/%Y'
  return new MarquetryError('usage', `--date-format ${JSON.stringify(pattern)} ${reason}; write it ${example}`)
}
