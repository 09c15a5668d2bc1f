from tests.tables.test_workbook_markup import encrypted, xlsx

ROWS = [["Sex", "Stage"], ["Male", "Stage I"], ["Female", "Stage II"], ["Male", "Stage II"]]


async def test_a_password_and_hidden_rows_are_asked_about(fakes, start, tmp_path):
    content = xlsx(ROWS, lambda book, sheet: sheet.set_row(2, options={"hidden": True}))
    (tmp_path / "locked.xlsx").write_bytes(encrypted(content, "CANARY "))
    async with start() as user:
        await user.press("o")
        assert "protected by a password" in user.sees
        await user.press("enter", *"CANARY", "space")
        assert "CANARY" not in user.sees
        await user.press("enter", "enter")
        assert "struck through in row 3" in user.sees
        await user.press("enter")
        assert len(user.app.screen.review.run.table.held_rows) == 2


async def test_a_guessed_encoding_is_asked_about(fakes, start, tmp_path):
    (tmp_path / "old.csv").write_bytes("Sex,Stage\nMale,ОНК\n".encode("cp1251"))
    async with start() as user:
        await user.press("o", "enter")
        assert "is a guess. It gives" in user.sees
        await user.answer("cp1251")
        assert user.app.screen.review.run.table.held_rows == [["Male", "ОНК"]]
