import { type ExecutionContext, type ExecutionOptions, runInContext } from '../execution/context.js'
import { REGISTRY } from './registry.js'

/** Calls `run` with a new context, and then removes its temporary files and closes its streams. */
export function withExecutionContext<T>(
  options: ExecutionOptions,
  run: (context: ExecutionContext) => Promise<T>,
): Promise<T> {
  return runInContext(REGISTRY, options, run)
}
