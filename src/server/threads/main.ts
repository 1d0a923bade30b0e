// The entry point of the service's worker threads.
import { markThreadDedicated } from '../../execution/process.js'
import { type CallContext, serveParentThread } from '../../execution/workers/server.js'
import type { OperationRequest } from './messages.js'
import { OPERATIONS, type OperationName } from './operations.js'

markThreadDedicated()
serveParentThread({
  runOperation({ name, argument, settings }: OperationRequest, call: CallContext) {
    async function write(borrowed: Uint8Array): Promise<void> {
      if (borrowed.length === 0) return
      const bytes = new Uint8Array(borrowed)
      call.sendEvent(bytes, [bytes.buffer])
      await call.waitUntil((unacknowledgedCount) => unacknowledgedCount === 0)
    }
    return OPERATIONS[name as OperationName](argument as never, { ...settings, signal: call.signal, write })
  },
})
