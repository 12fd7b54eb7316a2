// Enrols and identifies fingerprints, straight from the protos. See README.md.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const { RIDGELINE_SERVER, RIDGELINE_CA, RIDGELINE_API_KEY, RIDGELINE_GALLERY } = process.env;

const definition = protoLoader.loadSync("ridgeline/v1/coordinator.proto", {
  includeDirs: [fileURLToPath(new URL("../../protos", import.meta.url))],
  defaults: true,
  enums: String,
  longs: Number,
});
const { CoordinatorService } = grpc.loadPackageDefinition(definition).ridgeline.v1;
const coordinator = new CoordinatorService(
  RIDGELINE_SERVER ?? "127.0.0.1:50051",
  RIDGELINE_CA
    ? grpc.credentials.createSsl(readFileSync(RIDGELINE_CA))
    : grpc.credentials.createInsecure(),
);
const metadata = new grpc.Metadata();
if (RIDGELINE_API_KEY) metadata.set("authorization", `Bearer ${RIDGELINE_API_KEY}`);

const scansOf = (paths) => paths.map((path) => ({ name: path, data: readFileSync(path) }));

async function enroll(subject, ...paths) {
  // A request that is sent again with the same token is applied only once.
  const enrollment = { subject, scans: scansOf(paths), token: randomUUID() };
  const call = promisify(coordinator.enroll).bind(coordinator);
  const { receipt } = await call({ gallery: RIDGELINE_GALLERY, enrollment }, metadata);
  console.log(`enrolled ${receipt.subject} at revision ${receipt.revision}`);
}

async function identify(...paths) {
  const request = { gallery: RIDGELINE_GALLERY, probe: { scans: scansOf(paths) } };
  for await (const { round, identification } of coordinator.identify(request, metadata)) {
    if (round) {
      console.log(`explored ${round.bins}: ${Math.round(100 * round.penetration)}% searched`);
    } else if (identification.decision === "DECISION_MATCH") {
      const [best] = identification.candidates;
      console.log(`match: ${best.subject}, score ${best.score.toFixed(1)}`);
    } else {
      console.log(identification.decision === "DECISION_NO_MATCH" ? "no match" : "inconclusive");
    }
  }
}

const [name, ...args] = process.argv.slice(2);
try {
  const command = new Map(Object.entries({ enroll, identify })).get(name);
  if (!command) throw new Error("usage: example.js enroll SUBJECT FILE... | identify FILE...");
  await command(...args);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  coordinator.close();
}
