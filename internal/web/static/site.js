// Every page works without this. It adds copy buttons, and keeps an open round's page current.

if (navigator.clipboard) {
  document.documentElement.classList.add("can-copy");
  document.addEventListener("click", async ({ target }) => {
    if (!target.matches(".copy")) return;
    await navigator.clipboard.writeText(target.previousElementSibling.textContent);
    target.textContent = "Copied";
    target.addEventListener("blur", () => (target.textContent = "Copy"), { once: true });
  });
}

const main = document.querySelector("main");
if (main.dataset.live) follow(document.getElementById("live"));

// follow fetches the page again whenever the node says that the round has changed.
function follow(status) {
  const rest = 5000;
  let served = markupOf(main);
  let stream, retry, fetching, outdated;

  function say(state, text) {
    if (status.textContent !== text) Object.assign(status, { hidden: false, className: state, textContent: text });
  }

  function disconnect() {
    clearTimeout(retry);
    stream?.close();
  }

  function lost() {
    disconnect();
    say("lapsed", "Reconnecting…");
    retry = setTimeout(connect, rest);
  }

  // A browser allows a site few connections, so a hidden tab gives its own up.
  // A stream starts with the round's state, so nothing is missed meanwhile.
  function connect() {
    disconnect();
    if (document.hidden || !main.dataset.live) return;
    stream = new EventSource(main.dataset.live);
    stream.addEventListener("round", ({ lastEventId }) => {
      if (lastEventId === "end") disconnect();
      refresh();
    });
    stream.addEventListener("error", lost);
  }

  async function refresh() {
    outdated = true;
    if (fetching) return;
    fetching = true;
    try {
      while (outdated) {
        outdated = false;
        const answer = await fetch(location.href, { headers: { Accept: "text/html", "Valid-Refresh": "1" } });
        if (!answer.ok) throw new Error(answer.statusText);
        show(new DOMParser().parseFromString(await answer.text(), "text/html"));
      }
    } catch {
      lost();
    } finally {
      fetching = false;
    }
  }

  // show replaces only the sections that changed, so the rest keep their focus and selection.
  function show(page) {
    const fresh = page.querySelector("main");
    const markup = markupOf(fresh);
    const focused = document.activeElement.getAttribute("href");
    for (const section of [...main.children]) {
      if (markup.get(section.id) !== served.get(section.id)) section.remove();
    }
    [...fresh.children].forEach((section, i) => {
      if (main.children[i]?.id !== section.id) main.insertBefore(section, main.children[i]);
    });
    if (focused && document.activeElement === document.body) {
      main.querySelector(`[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
    }
    served = markup;
    document.title = page.title;

    if (fresh.dataset.live) return say("open", "Live");
    delete main.dataset.live;
    disconnect();
    document.querySelector(".notices")?.remove();
    say("unseen", `The round has ended: ${main.querySelector("h1").textContent}`);
  }

  document.addEventListener("visibilitychange", connect);
  connect();
}

function markupOf(parent) {
  return new Map([...parent.children].map((section) => [section.id, section.outerHTML]));
}
