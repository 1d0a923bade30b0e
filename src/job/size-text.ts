const UNITS = ['B', 'kB', 'MB', 'GB', 'TB', 'PB']

/** `512 B`, `1.5 kB`, `120 MB`: the same in every locale. */
export function formatSize(bytes: number): string {
  let [amount, unit] = [bytes, 0]
  for (; amount >= 999.5 && unit < UNITS.length - 1; unit++) amount /= 1000
  return `${amount.toFixed(unit === 0 || amount >= 99.95 ? 0 : 1)} ${UNITS[unit]}`
}
