const DAYS_PER_ERA = 146_097
/** From 0000-03-01, where an era of 400 years begins, to 1970-01-01. */
const DAYS_TO_EPOCH = 719_468

export interface CivilDate {
  year: number
  month: number
  day: number
}

const civil: CivilDate = { year: 0, month: 0, day: 0 }

/** The proleptic Gregorian date so many days after 1970-01-01. Every call returns the same object. */
export function convertDaysToCivil(days: number): Readonly<CivilDate> {
  const era = Math.floor((days + DAYS_TO_EPOCH) / DAYS_PER_ERA)
  // Counted in quarter days, centuries and years have fixed lengths; and from March on, the leap day comes last.
  const quarters = 4 * ((days + DAYS_TO_EPOCH - era * DAYS_PER_ERA) | 0) + 3
  const century = (quarters / DAYS_PER_ERA) | 0
  const inCentury = (quarters - century * DAYS_PER_ERA) | 3
  const year = (inCentury / 1461) | 0
  const dayOfYear = (inCentury - year * 1461) >> 2
  const fromMarch = ((5 * dayOfYear + 2) / 153) | 0
  const nextYear = (9 - fromMarch) >>> 31
  civil.year = (era * 400 + century * 100 + year + nextYear) | 0
  civil.month = fromMarch + 3 - 12 * nextYear
  civil.day = dayOfYear - (((153 * fromMarch + 2) / 5) | 0) + 1
  return civil
}
