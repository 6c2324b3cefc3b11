const TOKEN = new URLSearchParams(location.search).get("token");
const $ = id => document.getElementById(id);
const address = (path, values = {}) => `${path}?${new URLSearchParams({...values, token: TOKEN})}`;
const clock = seconds => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

// Children are nodes or strings, so users' text never becomes markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
const pill = (text, className) => make("span", {className: `pill ${className}`}, text);
const tableRow = (cells, tag = "td") => make("tr", {}, ...cells.map(cell => make(tag, {}, ...[cell].flat())));

async function answerOf(request) {
  const response = await request.catch(() => null);
  $("offline").hidden = Boolean(response) && response.status !== 403;
  const answer = await response.json();
  if (answer?.error) throw new Error(answer.error);
  return answer;
}
const read = (name, values) => answerOf(fetch(address(`/api/${name}`, values)));

async function act(name, values = {}) {
  try {
    const request = {method: "POST", body: JSON.stringify(values), referrerPolicy: "same-origin"};
    return await answerOf(fetch(address(`/api/${name}`), request)) ?? true;
  } catch (error) {
    await confirmed(error.message, false);
    return false;
  }
}

// Unlike confirm(), this leaves the alarms and traces running behind it.
function confirmed(text, canCancel = true) {
  $("question-text").textContent = text;
  $("cancel").hidden = !canCancel;
  $("question").returnValue = "";
  $("question").showModal();
  return new Promise(resolve => { $("question").onclose = () => resolve($("question").returnValue === "yes"); });
}

// Rebuilding what has not changed would swallow clicks.
function fill(element, data, build) {
  const key = JSON.stringify(data);
  if (element.shown !== key) element.replaceChildren(...build(data));
  element.shown = key;
}
