// Lays DOT out as SVG, off the page's thread.
import { instance } from "./lib/viz.js";

const graphviz = instance();

onmessage = async (/** @type {MessageEvent<string>} */ { data, ports: [reply] }) => {
  try {
    reply.postMessage({ svg: (await graphviz).renderString(data, { format: "svg" }) });
  } catch (error) {
    reply.postMessage({ error: error.message });
  }
};
