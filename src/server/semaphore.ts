/**
 * Limits how many large bodies are received concurrently. Backpressure keeps the others in their senders' buffers
 * instead of on the server's disk.
 */
export class Semaphore {
  private readonly waiters = new Set<() => void>()

  constructor(private permits: number) {}

  /** Returns an idempotent function that releases the permit. */
  async acquire(signal: AbortSignal): Promise<() => void> {
    signal.throwIfAborted()
    if (this.permits > 0) this.permits--
    else {
      await new Promise<void>((resolve, reject) => {
        this.waiters.add(resolve)
        signal.addEventListener('abort', () => this.waiters.delete(resolve) && reject(signal.reason))
      })
    }
    let isReleased = false
    return () => {
      if (isReleased) return
      isReleased = true
      const [next] = this.waiters
      if (this.waiters.delete(next)) next()
      else this.permits++
    }
  }
}
