export interface ThreadSettings {
  /** The server's temporary directory. */
  directory: string
  maxBody: number
}

export interface OperationRequest {
  name: string
  argument: unknown
  /** `threads` is the number of cores that the operation may use. */
  settings: ThreadSettings & { threads: number }
}

/** What an operation has besides its argument. */
export type OperationContext = OperationRequest['settings'] & {
  signal: AbortSignal
  /** Sends bytes of the response, and resolves when the client can take more. */
  write(bytes: Uint8Array): Promise<void>
}
