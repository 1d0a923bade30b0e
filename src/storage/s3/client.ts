import { S3Client, type S3ClientConfig } from '@aws-sdk/client-s3'
import { getTimeoutMs } from '../remote/retry.js'

/** The SDK's clients, and what has been learned about buckets, under one set of `AWS_*` variables. */
export class S3Endpoint {
  /** The region of each bucket that a response has named one for. */
  readonly bucketRegions = new Map<string, string>()
  /** For each bucket that was probed, whether it honours `If-None-Match`. */
  readonly conditionalWriteProbes = new Map<string, Promise<boolean>>()
  private readonly clientsByRegion = new Map<string, S3Client>()

  constructor(
    private readonly config: S3ClientConfig,
    private readonly defaultRegion: string,
    /** Whether `AWS_ENDPOINT_URL` or a profile names a store other than Amazon's. */
    readonly isCustom: boolean,
  ) {}

  getRegion(bucket: string): string {
    return this.bucketRegions.get(bucket) ?? this.defaultRegion
  }

  getClient(region: string): S3Client {
    // Stores other than Amazon's seldom have a host name for each bucket.
    const client =
      this.clientsByRegion.get(region) ?? new S3Client({ ...this.config, region, forcePathStyle: this.isCustom })
    this.clientsByRegion.set(region, client)
    return client
  }
}

let cached: { cacheKey: string; endpoint: Promise<S3Endpoint> } | undefined

/** Cached for each thread until an environment variable changes. */
export function getEndpoint(): Promise<S3Endpoint> {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true'
  const names = Object.keys(process.env).filter((name) => name.startsWith('AWS_'))
  const cacheKey = JSON.stringify([getTimeoutMs(), names.map((name) => [name, process.env[name]])])
  if (cached?.cacheKey !== cacheKey) cached = { cacheKey, endpoint: createEndpoint() }
  return cached.endpoint
}

async function createEndpoint(): Promise<S3Endpoint> {
  const anonymousConfig: S3ClientConfig = {
    credentials: { accessKeyId: '', secretAccessKey: '' },
    signer: { sign: async (request) => request },
  }
  const config: S3ClientConfig = {
    maxAttempts: 1,
    expectContinueHeader: false,
    // Uploads carry Content-MD5, and some stores reject the newer checksum headers.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    requestHandler: { connectionTimeout: getTimeoutMs(), socketTimeout: getTimeoutMs() },
    ...(/^(true|yes|1)$/i.test(process.env.AWS_NO_SIGN_REQUEST ?? '') && anonymousConfig),
  }
  const resolvedConfig = new S3Client(config).config
  const region = await resolvedConfig.region().catch(() => process.env.AWS_DEFAULT_REGION || 'us-east-1')
  return new S3Endpoint(config, region, (await resolvedConfig.serviceConfiguredEndpoint?.()) !== undefined)
}
