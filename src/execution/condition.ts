/** A condition variable for one waiter. */
export class Condition {
  private resolve?: () => void

  async waitUntil(isSatisfied: () => boolean): Promise<void> {
    while (!isSatisfied()) {
      await new Promise<void>((resolve) => {
        this.resolve = resolve
      })
    }
  }

  notify(): void {
    this.resolve?.()
  }
}
