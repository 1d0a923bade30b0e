import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3'
import { installCondaPackage } from './install.js'
import { findFreePorts, startProcess } from './process.js'

const credentials = { accessKeyId: 'testkey', secretAccessKey: 'testsecret123' }

/** All that the AWS SDK needs to reach a store on loopback, and to look nowhere else. */
export function createS3Environment(port) {
  return {
    AWS_ENDPOINT_URL: `http://127.0.0.1:${port}`,
    AWS_ENDPOINT_URL_S3: `http://127.0.0.1:${port}`,
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    AWS_REGION: 'us-east-1',
    AWS_PROFILE: '',
    AWS_SESSION_TOKEN: '',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  }
}

/** MinIO on a free loopback port, with an empty bucket at `url`. `env` points Marquetry at it. */
export async function startMinio() {
  const program = join(installCondaPackage('minio-server'), 'bin/minio')
  const directory = mkdtempSync(join(tmpdir(), 'marquetry-minio-'))
  const [port] = await findFreePorts(1)
  const env = createS3Environment(port)
  const args = [
    'server',
    join(directory, 'data'),
    '--address',
    `127.0.0.1:${port}`,
    '--certs-dir',
    join(directory, 'certs'),
  ]
  const settings = { MINIO_ROOT_USER: credentials.accessKeyId, MINIO_ROOT_PASSWORD: credentials.secretAccessKey }
  const server = startProcess(program, args, {
    env: { HOME: directory, MINIO_UPDATE: 'off', MINIO_BROWSER: 'off', ...settings },
  })

  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true'
  const client = new S3Client({
    endpoint: env.AWS_ENDPOINT_URL,
    region: env.AWS_REGION,
    credentials,
    forcePathStyle: true,
  })
  await server.waitUntil(async () => (await fetch(`${env.AWS_ENDPOINT_URL}/minio/health/cluster`)).ok)
  await client.send(new CreateBucketCommand({ Bucket: 'test' }))
  return {
    url: 's3://test',
    bucket: 'test',
    port,
    env,
    client,
    async stop() {
      client.destroy()
      await server.stop()
      rmSync(directory, { recursive: true, force: true })
    },
  }
}
