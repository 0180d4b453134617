// host.mjs FOLDER SETTINGS: prints how a host launches the bundle that is unpacked in FOLDER, given the
// user's settings as JSON. It prints null if a host would not launch it.
import { readFileSync } from "node:fs";
import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";

const [extensionPath, settings] = process.argv.slice(2);
const manifest = JSON.parse(readFileSync(`${extensionPath}/manifest.json`, "utf8"));
const launch = await getMcpConfigForManifest({ manifest, extensionPath, userConfig: JSON.parse(settings), systemDirs: {}, pathSeparator: "/" });
console.log(JSON.stringify(launch ?? null));
