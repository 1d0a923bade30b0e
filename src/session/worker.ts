// The entry point of every worker thread that a job starts.
import { type CallContext, serveParentThread } from '../execution/workers/server.js'
import { createTaskHandlers } from '../execution/workers/task-handlers.js'
import { REGISTRY } from './registry.js'
import type { OutputJob } from './template/outputs.js'

serveParentThread({
  ...createTaskHandlers(REGISTRY),
  executeOutputJob: async (outputJob: OutputJob, { signal }: CallContext) =>
    (await import('./template/job.js')).executeOutputJob(outputJob, signal),
})
