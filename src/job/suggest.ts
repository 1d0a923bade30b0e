import { distance } from 'fastest-levenshtein'

/** `; did you mean "x"?` for the candidate nearest to `name`, or nothing when none is near. */
export function formatSuggestion(name: string, candidates: Iterable<string>): string {
  let best: string | undefined
  let minDistance = Math.max(1, Math.ceil(name.length / 3)) + 1
  for (const candidate of candidates) {
    const editDistance = distance(name.toLowerCase(), candidate.toLowerCase())
    if (editDistance < minDistance) [best, minDistance] = [candidate, editDistance]
  }
  return best === undefined ? '' : `; did you mean ${JSON.stringify(best)}?`
}
