-- The REPL in a real terminal: a tmux server of the spec's own.
local h = require "spec.support.helpers"

if not h.with_program("tmux", "the REPL in a terminal #process") then
  return
end

describe("the REPL in a terminal #process", function()
  local path = h.temporary_folder()
  local host = h.shell("realpath " .. h.quote(h.build .. "/bin/gibbous")):gsub("\n", "")
  local count = 0

  local function tmux(arguments)
    return (h.shell(("tmux -u -f /dev/null -S %s %s"):format(h.quote(path("socket" .. count)), arguments)))
  end

  -- Waits until the end of the screen matches.
  local function expect(pattern)
    local screen
    for _ = 1, 1000 do
      screen = tmux("capture-pane -p -J -S -200"):gsub(" +\n", "\n"):gsub("%s+$", "")
      if screen:find(pattern .. "$") then
        return screen
      end
      h.shell "sleep 0.02"
    end
    error(("expected %q at the end of:\n%s"):format(pattern, screen), 2)
  end

  -- Types text, and presses keys that are named in tables.
  local function send(...)
    for _, keys in ipairs { ... } do
      tmux("send-keys " .. (keys[1] or "-l -- " .. h.quote(keys)))
    end
  end

  local function start(variables)
    count = count + 1
    local command = ("env -u GIBBOUS_HISTORY HOME=. %s %s --device cpu; echo status $?; read -r line"):format(
      variables or "",
      h.quote(host)
    )
    tmux(
      ("new-session -d -x 100 -y 40 -c %s sh -c %s"):format(
        h.quote(path ""),
        h.quote("trap : INT; " .. command)
      )
    )
    expect "quit%.\n>"
  end

  after_each(function()
    tmux "kill-server"
    os.remove(path ".gibbous_history")
  end)

  it("edits a line, in any script", function()
    start "LC_ALL=C"
    send(
      "#'xé",
      { "Left" },
      { "BSpace" },
      { "End" },
      "' + 11",
      { "Left" },
      { "DC" },
      { "Home" },
      "10 * ",
      { "Enter" }
    )
    expect "> 10 %* #'é' %+ 1\n21\n>"
    send { "C-d" }
    expect "status 0"
  end)

  it("recalls and searches lines, also of an earlier session", function()
    start()
    send("6 * 7\n")
    expect "42\n>"
    send("os.exit(3)\n")
    expect "status 3"
    tmux "kill-server"
    assert.equal("600\n", (h.shell("stat -c %a " .. path ".gibbous_history")))
    start()
    send({ "Up" }, { "Up" }, { "Enter" })
    expect "> 6 %* 7\n42\n>"
    send({ "C-r" }, "exi", { "C-e" }, { "Enter" })
    expect "status 3"
  end)

  it("keeps no history if told not to", function()
    start "GIBBOUS_HISTORY="
    send "1 + 1\n"
    expect "2\n>"
    assert.is_nil(h.read(path ".gibbous_history"))
  end)

  it("completes names and files, and lists the choices", function()
    h.write(path "some [data].csv", "1")
    start()
    send "local weights = gb.linsp\t(0, 1, 3)\nweig\t:argm\t"
    expect "argmax +argmin\n> weights:argm"
    send "a\t()\n"
    expect "\n3\n>"
    send "io.open('some [\t'):read()\n"
    expect "%.csv'%):read%(%)\n1\n>"
  end)

  it("drops the input at Ctrl-C, over several lines too", function()
    start()
    send "n = 1 for i = 1, 2 do\nn = "
    expect ">> n ="
    send { "C-c" }
    expect "%^C\n>"
    send "n == nil\n"
    expect "\ntrue\n>"
  end)

  it("shows a bar during long training, and ends its line at Ctrl-C", function()
    start()
    send "gb.som.new { rows = 2, cols = 2, dim = 2 }:train(gb.rand(9, 2), { epochs = 1e12 })\n"
    expect "\n%[ +%] +0%% in [^\n]*"
    send { "C-c" }
    expect "0%% in [^\n]*\n[^\n]*interrupted!\n>"
  end)

  it("stops a loop, or a wait for input, at every Ctrl-C", function()
    start()
    send "local n = 0\n"
    for _, work in ipairs { "while true do pcall(math.abs, 1) end", "io.read()", "repeat until false" } do
      send(("n = n + 1 print('go') %s n = 100\n"):format(work))
      expect "\ngo"
      send { "C-c" }
      expect "interrupted!\n>"
    end
    send "n\n"
    expect "\n3\n>"
  end)
end)
