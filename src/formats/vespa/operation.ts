import type { Column } from '../../columnar/column.js'
import { BOOL, createField, type DataType, type Field, JSON_TYPE, STRING } from '../../columnar/types.js'

/** The keys that hold an id. `vespa visit` writes `id` for `put`. */
const VERBS = ['put', 'id', 'update', 'remove'] as const
export type Verb = Exclude<(typeof VERBS)[number], 'id'>

/** The indices of the other keys among the columns of `createOperationFields`. */
export enum OperationColumn {
  Fields = 4,
  Condition = 5,
  Create = 6,
}

/** The fields under which the JSON reader returns a feed's operations as rows. Responses of `/document/v1` have `pathId`. */
export function createOperationFields(fields: DataType = JSON_TYPE): Field[] {
  const others = [
    createField('fields', fields),
    createField('condition', STRING),
    createField('create', BOOL),
    createField('pathId', STRING),
  ]
  return [...VERBS.map((verb) => createField(verb, STRING)), ...others]
}

/** The index of the column that has the row's id, or -1 unless just one does. */
export function findIdColumn(columns: Column[], row: number): number {
  let found = -1
  for (let i = 0; i < VERBS.length; i++) {
    if (columns[i].isNull(row)) continue
    if (found >= 0) return -1
    found = i
  }
  return found
}

export function getVerb(idColumn: number): Verb {
  const verb = VERBS[idColumn]
  return verb === 'id' ? 'put' : verb
}

export const MISSING_VERB_REASON = 'an operation needs just one of the keys put, update, remove and id'
export const INVALID_FIELDS_REASON = 'the fields of an operation must be an object'
