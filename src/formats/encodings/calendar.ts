// Older Hive and Spark count days in a hybrid calendar, which is Julian before 1582-10-15. Rebasing keeps the year,
// month and day that the writer meant.

/** 1582-10-15, in days from 1970. From here on the calendars agree. */
export const GREGORIAN_START = -141_427
/** Days from March 1 of year 0, in each calendar, to 1970-01-01. */
const JULIAN_EPOCH = 719_470
const GREGORIAN_EPOCH = 719_468
const DAYS_IN_4_YEARS = 1461

/**
 * The proleptic Gregorian day with the same year, month and day as this day of the hybrid calendar.
 * A February 29 that only the Julian calendar has becomes March 1, as it does in Spark.
 */
export function rebaseJulianDays(days: number): number {
  if (days >= GREGORIAN_START) return days
  // Years start in March here, so that a leap day comes last and the day of the year is the same in both calendars.
  const sinceYearZero = days + JULIAN_EPOCH
  const year = Math.floor((4 * sinceYearZero + 3) / DAYS_IN_4_YEARS)
  return sinceYearZero - Math.floor(year / 100) + Math.floor(year / 400) - GREGORIAN_EPOCH
}

/** The same for a time counted in ticks from 1970. */
export function rebaseJulianTicks(ticks: bigint, ticksPerDay: bigint): bigint {
  const days = Number(ticks / ticksPerDay) - (ticks % ticksPerDay < 0n ? 1 : 0)
  return ticks + BigInt(rebaseJulianDays(days) - days) * ticksPerDay
}
