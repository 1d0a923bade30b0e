// The protocol between the client and its workers. Spark carries only short lines; the rest is stored in the staging directory.

import { deserialize, serialize } from 'node:v8'
import { deflateRawSync, inflateRawSync } from 'node:zlib'
import type { BoundPipeline } from '../../execution/pipeline.js'
import type { OutputChunk } from '../../execution/sink.js'
import type { Split } from '../../execution/split.js'
import type { TaskOptions, TaskReject, TaskResult } from '../../execution/task.js'
import type { ByteSource } from '../../job/bytes.js'
import type { ErrorData } from '../../job/error.js'
import type { Entry } from '../../storage/storage.js'

const OFFSET_BYTES = 4
/** Distinguishes a worker's response from other output of a shell or a library. */
export const LINE_PREFIX = 'marquetry:'

/** The task specs of a round are a file, and a worker stops when that is removed. */
export type Request = OutputLocations & ({ kind: 'task'; tasks: Entry } | { kind: 'probe'; files: ProbedFile[] })

/** Where workers write. */
export interface OutputLocations {
  staging: string
  output?: OutputDirectory
}

export interface OutputDirectory {
  directory: string
  /** The name prefix of the job's staged data files. */
  prefix: string
}

export interface ProbedFile {
  name: string
  entry: Entry
}

export interface ProbeResponse {
  version: string
  /** Such as `linux-x64`. */
  platform: string
  /** Why a native codec does not load. */
  codecError?: string
  readError?: ErrorData
  writeError?: ErrorData
}

export interface TaskSpec {
  split: Split
  options: TaskOptions
  /** Its index among the tasks of the pass. */
  index: number
}

export interface TaskResponse {
  /** For a byte range: the offset at which the worker assumed its first record starts. */
  from?: number
  /** Its rejects are in `outputFile`. */
  result: TaskResult
  rejectCount: number
  /** If the worker wrote the chunks as data files: those files and the encoders' counts. */
  stagedOutput?: Pick<OutputChunk, 'written' | 'counts'>
  /** A file of the chunks' bytes, and after those, from `manifestOffset`, a `Manifest`. */
  outputFile?: { entry: Entry; manifestOffset: number }
}

export interface Manifest {
  chunks: (Omit<OutputChunk, 'bytes'> & { size: number })[]
  rejects: TaskReject[]
}

export function encodeMessage(message: Request | ProbeResponse | TaskResponse): string {
  return deflateRawSync(serialize(message)).toString('base64')
}

export function decodeMessage<T extends Request | ProbeResponse | TaskResponse>(line: string): T {
  return deserialize(inflateRawSync(Buffer.from(line, 'base64')))
}

/** A table of offsets, the pipeline, and then each task spec, so that a worker reads only one. */
export function serializeTasks(pipeline: BoundPipeline, tasks: readonly TaskSpec[]): Uint8Array {
  const items = [pipeline, ...tasks].map((item) => serialize(item))
  const table = Buffer.alloc(OFFSET_BYTES * (items.length + 1))
  let offset = table.length
  for (const [i, { length }] of items.entries()) {
    table.writeUInt32LE(offset, OFFSET_BYTES * i)
    offset += length
  }
  table.writeUInt32LE(offset, OFFSET_BYTES * items.length)
  return Buffer.concat([table, ...items])
}

export async function readTaskSpec(file: ByteSource, number: number): Promise<[BoundPipeline, TaskSpec]> {
  const table = Buffer.from(await file.read(0, OFFSET_BYTES * (number + 3)))
  const item = async <T>(i: number): Promise<T> => {
    const [start, stop] = [i, i + 1].map((n) => table.readUInt32LE(OFFSET_BYTES * n))
    return deserialize(await file.read(start, stop - start))
  }
  return Promise.all([item<BoundPipeline>(0), item<TaskSpec>(number + 1)])
}
