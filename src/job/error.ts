/** `usage` exits with status 2; every other code with 1, or with 3 if the error is `committed`. */
export type ErrorCode =
  | 'usage' // a bad option, expression or column name
  | 'data' // input that is malformed, corrupt or does not fit its type
  | 'limit' // input past a stated limit
  | 'unsupported' // valid input that Marquetry cannot read, or a type that the output cannot hold
  | 'not-found'
  | 'exists'
  | 'io'
  | 'aborted'
  | 'internal'

/** The location of an error in the input. In a binary file `line` counts rows. */
export interface SourceLocation {
  file?: string
  line?: number
  column?: string
}

/** An error as plain data, for crossing to another thread or process. */
export interface ErrorData extends SourceLocation {
  code: ErrorCode
  reason: string
  committed?: true
}

export class MarquetryError extends Error {
  override readonly name = 'MarquetryError'
  readonly code: ErrorCode
  /** The cause in words, without the location. */
  readonly reason: string
  readonly file?: string
  readonly line?: number
  readonly column?: string
  /** Set when the failure came after the output's commit point, so that running the job again may duplicate rows. */
  readonly committed?: true

  constructor(
    code: ErrorCode,
    reason: string,
    location: SourceLocation = {},
    options?: ErrorOptions & { committed?: true },
  ) {
    const locationParts = [
      location.file,
      location.line && `line ${location.line}`,
      location.column && `column ${location.column}`,
    ]
    const prefix = locationParts.filter(Boolean).join(', ')
    super(prefix ? `${prefix}: ${reason}` : reason, options)
    this.code = code
    this.reason = reason
    this.file = location.file
    this.line = location.line
    this.column = location.column
    this.committed = options?.committed
  }

  /** The same error, with the missing parts of its location filled in. */
  at(location: SourceLocation): MarquetryError {
    const { file = location.file, line = location.line, column = location.column } = this
    return new MarquetryError(
      this.code,
      this.reason,
      { file, line, column },
      { cause: this.cause ?? this, committed: this.committed },
    )
  }

  /** The same error, marked as `committed`. `outputState` states what has been written despite it. */
  markCommitted(outputState: string): MarquetryError {
    const code = this.code === 'usage' ? 'io' : this.code
    return new MarquetryError(code, `${this.reason}; ${outputState}`, this, { cause: this, committed: true })
  }

  toData(): ErrorData {
    const { code, reason, file, line, column, committed } = this
    return { code, reason, file, line, column, committed }
  }

  static fromData(data: ErrorData): MarquetryError {
    return new MarquetryError(data.code, data.reason, data, { committed: data.committed })
  }

  /** Wraps whatever was thrown: system errors become `io`, and anything unexpected `internal`. */
  static from(error: unknown): MarquetryError {
    if (error instanceof MarquetryError) return error
    const options = { cause: error }
    if (!(error instanceof Error)) return new MarquetryError('internal', String(error), {}, options)
    if (error.name === 'AbortError') return new MarquetryError('aborted', 'the job was cancelled', {}, options)
    return new MarquetryError('syscall' in error ? 'io' : 'internal', error.message, {}, options)
  }
}
