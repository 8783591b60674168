// A worker that reads the program's events for all tabs. A browser opens only six connections to
// a host, so a stream for each tab would leave none for commands. And a hidden tab's timers are
// slowed, so it would miss a short run.

const retryAfter = 200; // ms; see handoverTime
const giveUpAfter = 5000; // ms of silence: a connection to a machine that is gone never fails

// news holds the latest event of each kind, as text, and when the last frame came.
let news = {version: 0};
const askers = new Set(); // the tabs that have seen it

function publish(changes) {
  news = {...news, ...changes, version: news.version + 1};
  for (const port of askers) port.postMessage(news);
  askers.clear();
}

let source, timer;

function connectIn(delay) {
  clearTimeout(timer);
  timer = setTimeout(connect, delay);
}

function connect() {
  source?.close();
  source = new EventSource('events');
  connectIn(giveUpAfter);
  source.addEventListener('run', ({data}) => {
    if (data !== news.run) publish({run: data, tree: null, frame: null, heard: Date.now(), lost: false});
  });
  source.addEventListener('tree', ({data}) => publish({tree: data}));
  for (const kind of ['waiting', 'frame']) {
    source.addEventListener(kind, ({data}) => {
      connectIn(giveUpAfter);
      publish({frame: data, heard: Date.now(), lost: false});
    });
  }
  source.addEventListener('error', () => {
    source.close();
    connectIn(retryAfter);
    if (!news.lost) publish({lost: true});
  });
}

// A tab sends the version that it has, and gets the next. So nothing queues for a frozen one.
function serve(port) {
  port.onmessage = ({data: seen}) => {
    if (seen === news.version) askers.add(port);
    else port.postMessage(news);
  };
}

self.onconnect = ({ports}) => serve(ports[0]); // as a shared worker
serve(self); // as one tab's own
connect();
