/** Long enough for a program's next call or a client's next request. */
const IDLE_TIMEOUT_MS = 3000

/** Caches expensive objects between uses. `take` transfers ownership. The timers do not keep the process alive. */
export class IdleCache<T> {
  private readonly entries: { key: string; item: T; timer: NodeJS.Timeout }[] = []

  constructor(
    private readonly capacity: number,
    private readonly onEvict: (item: T) => void = () => {},
  ) {}

  take(key = ''): T | undefined {
    const index = this.entries.findLastIndex((entry) => entry.key === key)
    return index < 0 ? undefined : this.removeAt(index)
  }

  put(item: T, key = ''): void {
    const timer = setTimeout(() => this.evict(item), IDLE_TIMEOUT_MS).unref()
    if (this.entries.push({ key, item, timer }) > this.capacity) this.onEvict(this.removeAt(0))
  }

  evict(item: T): void {
    const index = this.entries.findIndex((entry) => entry.item === item)
    if (index >= 0) this.onEvict(this.removeAt(index))
  }

  clear(): void {
    while (this.entries.length > 0) this.onEvict(this.removeAt(0))
  }

  private removeAt(index: number): T {
    const [{ item, timer }] = this.entries.splice(index, 1)
    clearTimeout(timer)
    return item
  }
}
