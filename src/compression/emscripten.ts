import type { EventEmitter } from 'node:events'

const EVENTS = ['uncaughtException', 'unhandledRejection']

/** Starts an Emscripten module, and removes the handlers with which it would take over the host program's errors. */
export function startWithoutProcessHandlers<T>(start: () => T): T {
  const emitter: EventEmitter = process
  const before = new Set(EVENTS.flatMap((event) => emitter.listeners(event)))
  const started = start()
  for (const event of EVENTS) {
    for (const listener of emitter.listeners(event))
      if (!before.has(listener)) emitter.off(event, listener as () => void)
  }
  return started
}
