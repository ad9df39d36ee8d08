// Lays DOT out, off the page's thread.
import { instance } from "./lib/viz.js";

const graphviz = instance();

onmessage = async (/** @type {MessageEvent<string>} */ { data, ports: [reply] }) => {
  try {
    reply.postMessage({ layout: JSON.parse((await graphviz).renderString(data, { format: "json0" })) });
  } catch (error) {
    reply.postMessage({ error: error.message });
  }
};
