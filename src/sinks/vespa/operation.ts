import type { DocumentId } from '../../formats/vespa/id.js'
import type { Verb } from '../../formats/vespa/operation.js'
import type { Endpoint } from './options.js'

export interface Operation {
  verb: Verb
  id: string
  parts: DocumentId
  condition: string | undefined
  create: boolean
  /** `{"fields":…}`; a remove has none. */
  body: Buffer | undefined
  file: string
  line: number
}

export const METHODS: Record<Verb, string> = { put: 'POST', update: 'PUT', remove: 'DELETE' }

/** The verbs of an update that are not idempotent. */
const NON_IDEMPOTENT_VERBS = /"(increment|decrement|multiply|divide|add|modify)":/

export function buildRequestPath({ parts, condition, create }: Operation, { basePath, parameters }: Endpoint): string {
  const { namespace, type, number, group, local } = parts
  const selector =
    number !== undefined ? `number/${number}` : group !== undefined ? `group/${encodeSegment(group)}` : 'docid'
  const path = `${basePath}/${encodeSegment(namespace)}/${encodeSegment(type)}/${selector}/${encodeSegment(local)}`
  const query = [...parameters]
  if (create) query.push('create=true')
  if (condition !== undefined) query.push(`condition=${encodeURIComponent(condition)}`)
  return query.length === 0 ? path : `${path}?${query.join('&')}`
}

/** A segment of dots alone would be taken for a relative path segment. */
function encodeSegment(text: string): string {
  return text === '.' || text === '..' ? text.replaceAll('.', '%2E') : encodeURIComponent(text)
}

/** Whether it may be sent again when it is unknown whether it was applied. */
export function isIdempotent({ verb, body }: Operation): boolean {
  return verb !== 'update' || !NON_IDEMPOTENT_VERBS.test(String(body))
}

/** The operation as a line of a feed. */
export function formatOperation({ verb, id, condition, create, body }: Operation): string {
  const head = JSON.stringify({ [verb]: id, condition, create: create || undefined })
  return body === undefined ? head : `${head.slice(0, -1)},${body.toString('utf8', 1)}`
}
