import type { OutputChunk } from '../../../execution/sink.js'

/** Writes a task's chunks as complete data files. */
export interface DataFileWriter {
  add(chunk: OutputChunk): Promise<void>
  finish(): Promise<OutputChunk['written']>
  /** Removes the files, finished or not. Never throws. */
  abort(): Promise<void>
}
