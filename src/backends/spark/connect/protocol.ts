// The part of the Spark Connect protocol (package `spark.connect`) that Marquetry speaks.
import type { Message, MessageType } from '../../../formats/orc/protobuf.js'

export const SERVICE = '/spark.connect.SparkConnectService/'

const EMPTY = {} as const
const STRING_ENTRY = { key: [1, 'string'], value: [2, 'string'] } as const
const SESSION = { sessionId: [1, 'string'], userContext: [2, { userId: [1, 'string'] }] } as const

const EXPRESSION = { literal: [1, { string: [13, 'string'] }], text: [4, { expression: [1, 'string'] }] } as const
const DATA_SOURCE = { format: [1, 'string'], paths: [4, 'string', 'repeated'] } as const
const LEAF = {
  read: [2, { dataSource: [2, DATA_SOURCE] }],
  sql: [10, { query: [1, 'string'], namedArguments: [4, { key: [1, 'string'], value: [2, EXPRESSION] }, 'repeated'] }],
} as const
const RELATION = { ...LEAF, project: [3, { input: [1, LEAF], expressions: [3, EXPRESSION, 'repeated'] }] } as const
const WRITE = {
  input: [1, RELATION],
  source: [2, 'string'],
  path: [3, 'string'],
  mode: [5, 'uint'],
  options: [9, STRING_ENTRY, 'repeated'],
} as const
const COMMAND = {
  write: [2, WRITE],
  createView: [3, { input: [1, RELATION], name: [2, 'string'], replace: [4, 'uint'] }],
  sql: [5, { input: [6, RELATION] }],
} as const
const PLAN = { root: [1, RELATION], command: [2, COMMAND] } as const

const EXECUTE_RESPONSE = {
  arrowBatch: [2, { data: [2, 'bytes'] }],
  responseId: [13, 'string'],
  resultComplete: [14, EMPTY],
} as const
const CHUNK = { data: [1, 'bytes'], crc: [2, 'uint'] } as const

export const METHODS = {
  AnalyzePlan: {
    request: { ...SESSION, sparkVersion: [10, EMPTY] },
    response: { sparkVersion: [8, { version: [1, 'string'] }] },
  },
  Config: {
    request: { ...SESSION, operation: [3, { set: [1, { pairs: [1, STRING_ENTRY, 'repeated'] }] }] },
    response: EMPTY,
  },
  ExecutePlan: {
    request: {
      ...SESSION,
      plan: [3, PLAN],
      options: [5, { reattach: [1, { reattachable: [1, 'uint'] }] }, 'repeated'],
      operationId: [6, 'string'],
    },
    response: EXECUTE_RESPONSE,
  },
  ReattachExecute: {
    request: { ...SESSION, operationId: [3, 'string'], lastResponseId: [5, 'string'] },
    response: EXECUTE_RESPONSE,
  },
  AddArtifacts: {
    request: {
      ...SESSION,
      batch: [3, { artifacts: [1, { name: [1, 'string'], data: [2, CHUNK] }, 'repeated'] }],
      beginChunk: [4, { name: [1, 'string'], totalBytes: [2, 'uint'], chunks: [3, 'uint'], initialChunk: [4, CHUNK] }],
      chunk: [5, CHUNK],
    },
    response: { artifacts: [1, { isCrcSuccessful: [2, 'uint'] }, 'repeated'], serverSessionId: [3, 'string'] },
  },
  Interrupt: { request: { ...SESSION, type: [4, 'uint'], operationId: [6, 'string'] }, response: EMPTY },
  FetchErrorDetails: {
    request: { ...SESSION, errorId: [3, 'string'] },
    response: { errors: [2, { message: [2, 'string'] }, 'repeated'] },
  },
  ReleaseSession: { request: SESSION, response: EMPTY },
} as const satisfies Record<string, { request: MessageType; response: MessageType }>

/** The trailer `grpc-status-details-bin`: a `google.rpc.Status` whose details hold an `ErrorInfo`. */
export const STATUS = { details: [3, { value: [2, { metadata: [3, STRING_ENTRY, 'repeated'] }] }, 'repeated'] } as const

export const INTERRUPT_OPERATION = 3
export const SAVE_MODE_OVERWRITE = 2

export type Method = keyof typeof METHODS
export type Request<M extends Method> = Message<(typeof METHODS)[M]['request']>
export type Response<M extends Method> = Message<(typeof METHODS)[M]['response']>
export type Plan = Message<typeof PLAN>
export type Relation = Message<typeof RELATION>

/** Named arguments arrive untouched, whereas Spark expands `${…}` in the text of a query. */
export function createSqlRelation(query: string, values: Record<string, string> = {}): Relation {
  const namedArguments = Object.entries(values).map(([key, string]) => ({ key, value: { literal: { string } } }))
  return { sql: { query, namedArguments } }
}
