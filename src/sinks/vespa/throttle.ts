const INITIAL_LIMIT = 16
/** Below this the backoff before each retry throttles the feed. */
const MIN_LIMIT = 8
const DECREASE_FACTOR = 0.7

/** How many operations may be in flight. It doubles each round trip until the server signals overload, as in TCP's slow start. */
export class Throttle {
  limit: number
  private isSlowStart = true
  private sentCount = 0
  /** Overload on a request that was sent before the last decrease does not count again. */
  private lastDecreaseAt = 0

  constructor(private readonly maxLimit: number) {
    this.limit = Math.min(INITIAL_LIMIT, maxLimit)
  }

  nextSequenceNumber(): number {
    return ++this.sentCount
  }

  recordSuccess(): void {
    this.limit = Math.min(this.maxLimit, this.limit + (this.isSlowStart ? 1 : 1 / Math.sqrt(this.limit) / 4))
  }

  recordOverload(sequenceNumber: number): void {
    if (sequenceNumber <= this.lastDecreaseAt) return
    this.lastDecreaseAt = this.sentCount
    this.isSlowStart = false
    this.limit = Math.max(Math.min(MIN_LIMIT, this.maxLimit), this.limit * DECREASE_FACTOR)
  }
}
