-- What a user does in Neovim: sees an error, mends it, hovers, jumps and renames.

local function await(what, is_done)
  assert(vim.wait(60000, is_done, 10), 'waited in vain for ' .. what)
end

vim.cmd.edit('src/a.slang')
await('a diagnostic', function() return #vim.diagnostic.get(0) > 0 end)
local found = vim.diagnostic.get(0)[1]
local place = { found.lnum, found.col, found.end_lnum, found.end_col }
local marked = vim.api.nvim_buf_get_text(0, place[1], place[2], place[3], place[4], {})[1]
io.write(vim.split(found.message, '\n')[1], ' at ', marked, '\n')

vim.fn.search('return \\zstwice')
local source = vim.api.nvim_get_current_win()
vim.lsp.buf.hover()
await('the hover', function() return vim.b.lsp_floating_preview ~= nil end)
local hover = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview), 0, -1, true)
io.write(vim.iter(hover):find('Doubles.'), '\n')

vim.lsp.buf.definition()
await('the jump', function() return vim.api.nvim_win_get_cursor(source)[1] ~= 3 end)
io.write('line ', vim.api.nvim_win_get_cursor(source)[1], '\n')

vim.api.nvim_buf_set_text(0, place[1], place[2], place[3], place[4], { '1' })
await('the error to go', function() return #vim.diagnostic.get(0) == 0 end)
io.write('no diagnostics\n')

vim.lsp.buf.rename('doubled')
await('the rename', function() return vim.api.nvim_get_current_line():find('doubled') ~= nil end)
vim.cmd('silent write')
