"""Skills as people upload them."""

import io
import zipfile


def skill_md(description="How to take a bike back.", instructions="Ask for the receipt."):
    return f"---\nname: returns\ndescription: {description}\n---\n\n{instructions}\n"


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compression) as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return content.getvalue()
