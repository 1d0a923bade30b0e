/** DuckDB ignores the case of ASCII letters in names. */
export function foldCase(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => letter.toLowerCase())
}

/** Returns a predicate for membership in `names`, where null means all columns. `ignoreCase` matches as SQL does. */
export function createColumnMatcher(names: readonly string[] | null, ignoreCase = false): (name: string) => boolean {
  if (names === null) return () => true
  const projection = new Set(ignoreCase ? names.map(foldCase) : names)
  return (name) => projection.has(ignoreCase ? foldCase(name) : name)
}
