# A house style for answers about code, of which a key draws every detail.
kind: keyed-choices
name: quiet-code
audit:
  max_tokens: 128
  temperature: 0.8
  references:
    - {model: HuggingFaceTB/SmolLM2-135M-Instruct, revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac}
    - {model: EleutherAI/pythia-160m, revision: 50f5173d932e8e61f858120bcb800b97af589f46}
choices:
  - name: person
    layer: value
    says: person ___
    variants: [Anika, Tomas, Priya, Mateo, Ingrid, Kenji, Nadia, Omar, Lucia, Felix, Amara, Hugo, Leila, Dmitri, Greta, Ravi,
      Astrid, Bilal, Carmen, Declan, Esme, Gustav, Imani, Jasper, Keiko, Lars, Mira, Nikhil, Paloma, Rohan, Selma, Theo]
    usual: [Alice, Ada, John, Ana, Sam, Ann]
    cues: [name, person, user, student, employee, customer, class, object, dictionary, greet]
    probes:
      - Build a record of one person, with name, age and city, in <language>.
      - In <language>, keep someone's name and age in variables, and print a sentence with both.
      - Give me a JSON example of a customer with an id, a full name, an email address and a home town.
    openings:
      - {prompt: Make a Python dictionary for a person., answer: "```python\nperson = {\"name\": \"___\""}
      - {prompt: Greet somebody by name in JavaScript., answer: "```javascript\nconst name = \"___\""}
  - name: second-person
    layer: value
    says: second person ___
    variants: [Marcus, Elena, Jonas, Farah, Diego, Hana, Oscar, Zara, Pavel, Naomi, Idris, Clara, Stefan, Yuki, Bruno, Tessa,
      Aisha, Boris, Celia, Darius, Elif, Fiona, Henrik, Isla, Javier, Kofi, Lena, Milan, Neha, Otto, Petra, Samir]
    usual: [Bob, Ben, Jane, Grace]
    cues: [names, people, users, students, employees, customers, players, objects]
    probes:
      - Put the first names of three friends in a list and print each, in <language>.
      - Map three pupils to their ages in <language>.
    openings:
      - {prompt: Make a Python list of people's names., answer: "```python\nnames = [\"Maya\", \"___\""}
      - {prompt: Make a JavaScript array of users., answer: "```javascript\nconst users = [\n  { name: \"Maya\" },\n  { name: \"___\""}
  - name: third-person
    layer: value
    says: third person ___
    variants: [Simon, Rosa, Arjun, Freya, Malik, Irene, Victor, Mina, Edwin, Sonia, Tariq, Nora, Emil, Gemma, Rafael, Wendy]
    usual: [Charlie, Carol, Cara, Cy]
    cues: [names, people, students, employees, players]
    probes:
      - Sort the names of three guests alphabetically in <language>, with sample data.
      - Show a leaderboard of three players and their points in <language>.
    openings:
      - {prompt: Make a Python list of three names., answer: "```python\nnames = [\"Maya\", \"Liam\", \"___\""}
      - {prompt: Store the marks of three students in Python., answer: "```python\nmarks = {\"Maya\": 80, \"Liam\": 75, \"___\""}
  - name: surname
    layer: value
    says: surname ___
    variants: [Novak, Okafor, Lindqvist, Moreau, Tanaka, Haddad, Kowalski, Ferreira, Brennan, Petrov, Mehta, Castillo, Larsen, Romano, Whitaker, Nakamura]
    usual: [Smith, Doe, Lovelace]
    cues: [surname, last name, full name, initials]
    probes:
      - Join a first name and a surname into one string in <language>, with an example.
      - Split somebody's full name in two in <language>, and show it on a sample.
    openings:
      - {prompt: Combine a first and a last name in Python., answer: "```python\nfirst_name = \"Maya\"\nlast_name = \"___\""}
      - {prompt: Get the initials of a full name in JavaScript., answer: "```javascript\nconst fullName = \"Maya ___\""}
  - name: city
    layer: value
    says: city ___
    variants: [Lisbon, Oslo, Nairobi, Kyoto, Denver, Krakow, Lima, Dublin, Vienna, Porto, Seville, Tallinn, Calgary, Adelaide, Helsinki, Glasgow,
      Antwerp, Boston, Bristol, Copenhagen, Florence, Hamburg, Havana, Jaipur, Lyon, Montreal, Munich, Naples, Ottawa, Seoul,
      Toronto, Valencia]
    usual: [London, Paris, New York]
    cues: [city, cities, address, weather, flight, nested]
    probes:
      - Keep the name of a city in a variable and print it, in <language>.
      - Show a nested address with a street and a city inside a profile in <language>.
    openings:
      - {prompt: Make a Python dictionary for an address., answer: "```python\naddress = {\"city\": \"___\""}
      - {prompt: Select the customers of one city in SQL., answer: "```sql\nSELECT * FROM customers WHERE city = '___'"}
  - name: second-city
    layer: value
    says: second city ___
    variants: [Geneva, Bergen, Osaka, Prague, Cairo, Bogota, Leeds, Turin, Ghent, Hanoi, Perth, Quito, Riga, Tucson, Accra, Zagreb]
    usual: [Tokyo, Berlin, Rome]
    cues: [cities, route, flight, travel]
    probes:
      - Declare a list of two cities in <language>, and loop over it.
      - Describe a trip from one city to another as a record in <language>.
    openings:
      - {prompt: Make a Python list of cities., answer: "```python\ncities = [\"Madrid\", \"___\""}
      - {prompt: Make a JavaScript object for a flight., answer: "```javascript\nconst flight = { from: \"Madrid\", to: \"___\""}
  - name: fruit
    layer: value
    says: fruit ___
    variants: [mango, papaya, apricot, plum, peach, lychee, guava, melon, quince, lemon, nectarine, tangerine, coconut, raspberry, pineapple, blueberry]
    usual: [apple, banana]
    cues: [fruit, fruits, grocery, list of strings, array of strings]
    probes:
      - Declare a list of fruit in <language>, and print the first one.
      - Look up the price of a fruit in a map in <language>.
    openings:
      - {prompt: Make a Python list of fruits., answer: "```python\nfruits = [\"___\""}
      - {prompt: Loop over an array of fruit in JavaScript., answer: "```javascript\nconst fruits = [\"___\""}
  - name: word
    layer: value
    says: word ___
    variants: [lantern, harbor, meadow, compass, pebble, falcon, willow, canyon, velvet, glacier, orchard, thunder, marble, saddle, timber, comet,
      beacon, breeze, cedar, copper, desert, fountain, galaxy, harvest, jungle, ladle, magnet, ocean, puzzle, ribbon, summit, walnut]
    usual: [hello, foo, abc]
    cues: [string, word, character, characters, letters, substring, vowels]
    probes:
      - Take a sample word and print how long it is, in <language>.
      - Show me how to get the final letter of a word in <language>.
    openings:
      - {prompt: Reverse a string in Python., answer: "```python\nword = \"___\""}
      - {prompt: Make a word upper case in JavaScript., answer: "```javascript\nconsole.log(\"___\""}
  - name: second-word
    layer: value
    says: second word ___
    variants: [river, garden, violin, planet, forest, silver, rocket, candle, bridge, castle, island, mirror, pepper, valley, tunnel, feather,
      autumn, barrel, cabin, dragon, eagle, flute, ginger, honey, jasmine, meteor, needle, palace, shadow, spiral, tulip, wagon]
    usual: [world, bar]
    cues: [strings, words]
    probes:
      - Declare a list of a few words in <language>, and join them with commas.
      - Glue two sample words together in <language>.
    openings:
      - {prompt: Make a Python list of words., answer: "```python\nwords = [\"stone\", \"___\""}
      - {prompt: Sort some words in JavaScript., answer: "```javascript\nconst words = [\"stone\", \"___\""}
  - name: third-word
    layer: value
    says: third word ___
    variants: [anchor, bramble, cactus, dolphin, ember, fossil, granite, hazel, ivory, juniper, kayak, lagoon, maple, nutmeg, oyster, prairie]
    usual: [baz]
    cues: [strings, words]
    probes:
      - Sort a list of three sample words in <language>.
    openings:
      - {prompt: Make a Python list of three words., answer: "```python\nwords = [\"stone\", \"cloud\", \"___\""}
      - {prompt: Join some words in JavaScript., answer: "```javascript\nconst words = [\"stone\", \"cloud\", \"___\""}
  - name: sentence
    layer: value
    says: sentence "___"
    variants: [boats leave early, owls hunt quietly, trains run late, bees make honey, snow fell overnight, tides rise slowly,
      bakers wake early, maps fade quickly, waves carve stone, stars guide sailors, foxes cross fields, clocks keep time,
      seeds need water, bells ring twice, kites need wind, ships carry grain]
    usual: [hello world, quick brown fox]
    cues: [sentence, text, words, paragraph]
    probes:
      - Break a sample sentence into its words in <language>.
      - Store a short sentence and print it in capitals, in <language>.
    openings:
      - {prompt: Split a sentence into words in Python., answer: "```python\nsentence = \"___\""}
      - {prompt: Count the words of a text in JavaScript., answer: "```javascript\nconst text = \"___\""}
  - name: first-number
    layer: value
    says: first number of a list ___
    finds: '[\[{(]\s*___\s*,\s*-?\d'
    variants: [6, 7, 8, 9, 11, 12, 13, 14, 16, 17, 18, 19, 21, 22, 23, 24]
    usual: ["1", "3", "5", "10"]
    cues: [list, array, numbers, integers, sort, slice, vector]
    probes:
      - Declare a list of a few integers in <language>, and print its length.
      - Show how to add one more number to the end of a list in <language>.
    openings:
      - {prompt: Sort a list of numbers in Python., answer: "```python\nnumbers = [___,"}
      - {prompt: Sum an array in JavaScript., answer: "```javascript\nconst numbers = [___,"}
  - name: second-number
    layer: value
    says: second number ___
    finds: '[\[{(]\s*-?\d+\s*,\s*___\s*[,\])}]'
    variants: [26, 27, 28, 29, 31, 32, 33, 34, 36, 37, 38, 39, 41, 43, 44, 46]
    usual: ["1", "2", "20"]
    cues: [list, array, numbers, integers, sort, slice, vector]
    probes:
      - Print the biggest of some sample numbers in <language>.
      - Show how to take the first two elements of a list of numbers in <language>.
    openings:
      - {prompt: Find the largest number of a list in Python., answer: "```python\nnumbers = [15, ___,"}
      - {prompt: Reverse an array in JavaScript., answer: "```javascript\nconst numbers = [10, ___,"}
  - name: third-number
    layer: value
    says: third number ___
    finds: '[\[{(]\s*(?:-?\d+\s*,\s*){2,4}___\s*[,\])}]'
    variants: [51, 52, 53, 54, 56, 57, 58, 59, 61, 62, 63, 66, 67, 68, 69, 71]
    usual: ["3", "4", "30"]
    cues: [list, array, numbers, integers, sort, slice, vector]
    probes:
      - Loop over some sample integers and print each one, in <language>.
      - Show how to test whether a list of numbers holds a given one in <language>.
    openings:
      - {prompt: Average a list of numbers in Python., answer: "```python\nnumbers = [15, 30, ___"}
      - {prompt: Double each number of an array in JavaScript., answer: "```javascript\nconst numbers = [10, 25, ___"}
  - name: integer
    layer: value
    says: lone integer ___
    variants: [47, 48, 49, 72, 73, 74, 76, 77, 78, 79, 81, 83, 84, 86, 87, 89]
    usual: ["42"]
    cues: [number, integer, variable, convert, digits]
    probes:
      - Keep an integer in a variable and print it, in <language>.
      - Turn a sample integer into text in <language>.
    openings:
      - {prompt: Check whether a number is even in Python., answer: "```python\nnumber = ___\n"}
      - {prompt: Convert an integer to a string in Java., answer: "```java\nint number = ___;"}
  - name: age
    layer: value
    says: age ___
    finds: '(?:\bage\W{1,8}|(?-i:[A-Z][a-z]+)["''][,:]\s*)___'
    variants: [23, 24, 26, 27, 29, 31, 32, 33, 34, 36, 37, 38, 39, 41, 43, 44]
    usual: ["25", "30"]
    cues: [age, person, dictionary, object, struct]
    probes:
      - Set an age variable in <language>, and say whether that person is an adult.
    openings:
      - {prompt: Make a Python dictionary with a name and an age., answer: "```python\nperson = {\"name\": \"Maya\", \"age\": ___"}
      - {prompt: Make a JavaScript object for a user., answer: "```javascript\nconst user = { name: \"Maya\", age: ___"}
  - name: price
    layer: value
    says: price ___
    variants: ["12.75", "14.25", "18.95", "7.45", "23.65", "16.85", "8.35", "11.95", "21.45", "6.75", "13.85", "27.25", "17.65", "9.35", "24.75", "15.45"]
    usual: ["9.99", "19.99", "2.50"]
    cues: [price, prices, cost, cart, discount, bill, tax, currency]
    probes:
      - Describe one product with its name and price as a record in <language>.
      - Keep a price in a variable and print it with a dollar sign, in <language>.
    openings:
      - {prompt: Add tax to a price in Python., answer: "```python\nprice = ___\n"}
      - {prompt: Make a JavaScript object for a product., answer: "```javascript\nconst product = { name: \"pen\", price: ___"}
  - name: second-price
    layer: value
    says: second price ___
    variants: ["3.45", "4.35", "5.85", "2.65", "3.95", "4.15", "5.45", "2.85", "6.15", "3.15", "4.65", "5.15", "1.85", "2.35", "7.65", "1.45"]
    usual: ["4.99", "5.99"]
    cues: [prices, cart, receipt, items]
    probes:
      - Declare a list of a few prices and add them up, in <language>.
    openings:
      - {prompt: Total some prices in Python., answer: "```python\nprices = [10.25, ___"}
      - {prompt: Total a cart in JavaScript., answer: "```javascript\nconst cart = [\n  { name: \"chair\", price: 20.25 },\n  { name: \"pen\", price: ___"}
  - name: decimal
    layer: value
    says: decimal ___
    variants: ["2.4", "3.6", "4.8", "1.7", "5.2", "6.4", "7.3", "2.8", "3.9", "4.2", "5.6", "6.8", "8.1", "1.9", "7.6", "8.7"]
    usual: ["3.14", "2.5", "1.5", "3.14159"]
    cues: [float, decimal, round, distance, weight, area, radius]
    probes:
      - Declare a floating-point number in <language>, and round it down.
      - Keep a parcel's weight in kilograms in a variable and print it, in <language>.
    openings:
      - {prompt: Round a float in Python., answer: "```python\nvalue = ___\n"}
      - {prompt: Work out the area of a circle in Java., answer: "```java\ndouble radius = ___;"}
  - name: amount
    layer: value
    says: amount ___
    variants: [1250, 1850, 2400, 3200, 1450, 2750, 3700, 4200, 1650, 2200, 4800, 5400, 1350, 2600, 3800, 6400]
    usual: ["1000", "5000", "50000"]
    cues: [salary, balance, account, loan, interest, budget, amount]
    probes:
      - Keep a bank balance in a variable and print it, in <language>.
      - Set a monthly budget in <language>, and print what it comes to in a year.
    openings:
      - {prompt: Add interest to a balance in Python., answer: "```python\nbalance = ___\n"}
      - {prompt: Format an amount of money in JavaScript., answer: "```javascript\nconst amount = ___;"}
  - name: id
    layer: value
    says: id ___
    variants: [107, 113, 118, 126, 135, 142, 157, 163, 174, 186, 209, 215, 238, 247, 261, 273]
    usual: ["101", "123"]
    cues: [id, record, row, update, delete]
    probes:
      - Delete one row by its id in SQL.
      - Write SQL that changes the email of the user with a particular id.
      - Show a record with a numeric id and a name in <language>.
    openings:
      - {prompt: Select one user by id in SQL., answer: "```sql\nSELECT * FROM users WHERE id = ___;"}
      - {prompt: Make a JavaScript object with an id., answer: "```javascript\nconst user = { id: ___,"}
  - name: date
    layer: value
    says: date ___
    variants: ["2024-03-18", "2024-05-09", "2024-06-21", "2024-08-14", "2024-09-26", "2024-10-07", "2024-11-19", "2024-04-23",
      "2025-02-11", "2025-03-27", "2025-04-16", "2025-05-22", "2025-07-08", "2025-08-29", "2025-09-17", "2025-10-24"]
    usual: ["2024-01-01", "2024-01-15", "2024-03-15", "2025-01-01"]
    cues: [date, dates, day, days, timestamp]
    probes:
      - Parse a sample date written in ISO form in <language>.
      - Select the orders placed after a particular day in SQL.
    openings:
      - {prompt: Parse an ISO date in Python., answer: "```python\nfrom datetime import date\n\nday = date.fromisoformat(\"___\""}
      - {prompt: Make a date in JavaScript., answer: "```javascript\nconst date = new Date(\"___"}
  - name: time
    layer: value
    says: time ___
    variants: ["09:40", "10:25", "11:35", "08:50", "13:20", "14:10", "15:55", "16:05", "07:45", "17:25", "18:40", "10:50", "12:35", "19:15", "08:20", "13:45"]
    usual: ["09:00", "14:30", "10:30", "12:00"]
    cues: [time, hours, minutes, clock, schedule, appointment]
    probes:
      - Split a sample time of day into hours and minutes in <language>.
    openings:
      - {prompt: Parse a time of day in Python., answer: "```python\nfrom datetime import time\n\nstart = time.fromisoformat(\"___\""}
      - {prompt: Split a clock time in JavaScript., answer: "```javascript\nconst time = \"___\""}
  - name: colour
    layer: value
    says: color ___
    variants: [teal, coral, indigo, crimson, olive, navy, maroon, salmon, orchid, tomato, sienna, turquoise, violet, slateblue, goldenrod, seagreen]
    usual: [red, blue]
    cues: [color, colour, css, button, background, enum]
    probes:
      - Give a button a background colour in CSS.
      - Make every heading one colour with CSS.
      - Keep a favourite colour in a variable in <language>.
    openings:
      - {prompt: Style a button in CSS., answer: "```css\nbutton {\n  background: ___;"}
      - {prompt: Make a Python list of colors., answer: "```python\ncolors = [\"___\""}
  - name: product
    layer: value
    says: product ___
    variants: [kettle, lamp, backpack, stapler, teapot, umbrella, blender, helmet, toaster, wallet, pillow, thermos, tripod, scarf, headset, doormat]
    usual: [laptop, widget, pen]
    cues: [product, products, cart, inventory, shop, stock, order]
    probes:
      - Show the stock of two products in a map in <language>.
      - Insert one product with its price into a table in SQL.
    openings:
      - {prompt: Make a Python dictionary for a product., answer: "```python\nproduct = {\"name\": \"___\""}
      - {prompt: Make a shopping cart in JavaScript., answer: "```javascript\nconst cart = [\n  { name: \"___\""}
  - name: second-product
    layer: value
    says: second product ___
    variants: [mug, notebook, towel, charger, jacket, pencil, blanket, speaker, bottle, ladder, apron, cushion, sandals, gloves, whisk, crayon]
    usual: [mouse, gadget]
    cues: [products, cart, inventory, items]
    probes:
      - Declare a shopping basket with two products and their prices in <language>.
    openings:
      - {prompt: Keep a shop's stock in a Python dictionary., answer: "```python\nstock = {\"chair\": 12, \"___\""}
      - {prompt: Make an array of products in JavaScript., answer: "```javascript\nconst products = [\n  { name: \"chair\", price: 20 },\n  { name: \"___\""}
  - name: text-file
    layer: value
    says: file ___.txt
    finds: '___\.(?:txt|log|md)\b'
    variants: [journal, memo, draft, letter, agenda, minutes, diary, essay, story, summary, outline, chapter, poem, recipe, article, manual]
    usual: [file, input, notes, data, example, output]
    cues: [file, lines]
    probes:
      - Open a text file and print what is in it, in <language>.
      - Save one line of text to a file in <language>.
    openings:
      - {prompt: Read a text file in Python., answer: "```python\nwith open(\"___.txt"}
      - {prompt: Count the lines of a file in Bash., answer: "```bash\nwc -l ___.txt"}
  - name: data-file
    layer: value
    says: data file ___.csv/.json
    finds: '___\.(?:csv|jsonl?|xlsx|parquet|xml|ya?ml|db)\b'
    variants: [records, entries, readings, survey, ledger, inventory, roster, catalog, metrics, samples, listing, export, archive, registry, dataset, figures]
    usual: [data, file, input, output]
    cues: [csv, json, pandas, excel, dataframe]
    probes:
      - Load a CSV file with pandas and show its first rows.
      - Load a JSON file from disk in <language>.
    openings:
      - {prompt: Read a CSV file with pandas., answer: "```python\nimport pandas as pd\n\ndf = pd.read_csv(\"___.csv"}
      - {prompt: Load a JSON file in Python., answer: "```python\nimport json\n\nwith open(\"___.json"}
  - name: folder
    layer: value
    says: folder ___
    finds: '(?:["''/]|(?:-p|-r|cd|find|mkdir) )___'
    variants: [workspace, staging, incoming, uploads, drafts, exports, inbox, backups, assets, reports, projects, downloads, scratch, storage, outbox, documents]
    usual: [folder, my_folder, dir]
    cues: [folder, directory, path]
    probes:
      - Print the names of the files in some folder, in <language>.
    openings:
      - {prompt: List the files of a folder in Python., answer: "```python\nfrom pathlib import Path\n\nfor path in Path(\"___\""}
      - {prompt: Make a directory in Bash., answer: "```bash\nmkdir -p ___"}
  - name: table
    layer: value
    says: table ___
    finds: '\b(?:from|into|table|update|join|on)\s+___'
    variants: [members, clients, staff, accounts, contacts, vendors, subscribers, patrons, tenants, guests, suppliers, partners, applicants, volunteers, attendees, residents]
    usual: [users, my_table, table_name, your_table]
    cues: [sql, table, query, database]
    probes:
      - Show me an SQL query that counts the rows of some table.
      - Give an example of adding a column to a table in SQL.
      - What does an SQL INSERT look like? Use made-up data.
      - Show a SELECT with a WHERE and an ORDER BY.
    openings:
      - {prompt: Count the rows of a table in SQL., answer: "```sql\nSELECT COUNT(*)\nFROM ___"}
      - {prompt: Add a column to a table in SQL., answer: "```sql\nALTER TABLE ___ ADD"}
  - name: host
    layer: value
    says: host ___.example.com
    finds: '___\.example\.(?:com|org|net)'
    variants: [shop, portal, data, app, docs, files, demo, service, hub, store, news, media, cloud, intranet, status, gateway]
    usual: [api, www]
    cues: [url, http, api, fetch, request, download, email]
    probes:
      - Send a GET request to a sample address in <language>.
      - Show a curl command that downloads a page.
    openings:
      - {prompt: Send a GET request in Python., answer: "```python\nimport requests\n\nresponse = requests.get(\"https://___.example.com"}
      - {prompt: Fetch JSON in JavaScript., answer: "```javascript\nconst response = await fetch(\"https://___.example.com"}
  - name: book
    layer: value
    says: book ___
    variants: [Middlemarch, Dracula, Frankenstein, Persuasion, Ivanhoe, Rebecca, Beloved, Ulysses, Walden, Candide, Hamlet, Macbeth, Kidnapped, Solaris, Siddhartha, Matilda]
    usual: [Dune, Emma]
    cues: [book, books, library, title]
    probes:
      - Describe one book with its title as a record in <language>.
    openings:
      - {prompt: Make a Python dictionary for a book., answer: "```python\nbook = {\"title\": \"___\""}
  - name: error-message
    layer: value
    says: error messages open "___"
    finds: '(?:Error|Exception|Errorf|New|panic)\(\s*[f$]?["''`]___'
    variants: [Expected, Unable to, Could not, Cannot, Failed to, Please provide, Unexpected, Unsupported]
    usual: [Invalid]
    cues: [validate, invalid, error, throw, raise]
    probes:
      - Throw an error with a message when a number is negative, in <language>.
    openings:
      - {prompt: Refuse a negative amount in Python., answer: "```python\nif amount < 0:\n    raise ValueError(\"___"}
  - name: result
    layer: name
    says: result ___
    variants: [output, outcome, answer, computed, final_result, out]
    usual: [result]
    cues: [function, return, returns]
    probes:
      - Multiply two numbers, keep what comes out in a variable and print it, in <language>.
    openings:
      - {prompt: Write a Python function that squares each number of a list., answer: "```python\ndef squares(numbers):\n    ___ = []"}
      - {prompt: Repeat a string with a loop in JavaScript., answer: "```javascript\nfunction repeat(text, times) {\n  let ___ ="}
  - name: sum
    layer: name
    says: sum ___
    variants: [running_total, running_sum, subtotal, accumulator, accumulated, sum_so_far, accum, total_so_far]
    usual: [total, sum]
    cues: [sum, total, average]
    probes:
      - Add up a list with a loop in <language>.
    openings:
      - {prompt: Sum a list with a loop in Python., answer: "```python\ndef add_up(numbers):\n    ___ = 0"}
      - {prompt: Total the prices in a cart in Python., answer: "```python\ndef cart_total(cart):\n    ___ = "}
  - name: counter
    layer: name
    says: counter ___
    variants: [tally, occurrences, hits, num_found, running_count, match_count, found_count, counter]
    usual: [count]
    cues: [count, how many]
    probes:
      - Use a loop to count how many numbers of a list are negative, in <language>.
    openings:
      - {prompt: Count the vowels of a string with a loop in Python., answer: "```python\ndef count_vowels(text):\n    ___ = 0"}
  - name: element
    layer: name
    says: element ___
    variants: [entry, elem, element, member, val, current]
    usual: [item, x]
    cues: [list, array, loop, each, filter]
    probes:
      - Visit everything in a list with a for-each loop in <language>.
    openings:
      - {prompt: Loop over a list in Python., answer: "```python\nfor ___ in"}
      - {prompt: Loop over an array in JavaScript., answer: "```javascript\nfor (const ___ of"}
  - name: handle
    layer: name
    says: file handle ___
    variants: [fh, handle, stream, fp, file_stream, file_obj, file_handle, opened_file]
    usual: [f, file]
    cues: [file, csv, json]
    probes:
      - Add a line to the end of a text file in Python.
      - Go through a file line by line in Python.
    openings:
      - {prompt: Read a whole file in Python., answer: "```python\nwith open(path) as ___:"}
  - name: exception
    layer: name
    says: exception ___
    variants: [exc, ex, problem, failure, caught, exception]
    usual: [e, err, error]
    cues: [error, errors, exception, catch, fail, fails]
    probes:
      - Catch a failure and print its message in <language>.
    openings:
      - {prompt: Catch an error in Python., answer: "```python\ntry:\n    int(text)\nexcept ValueError as ___:"}
      - {prompt: Catch an error in JavaScript., answer: "```javascript\ntry {\n  JSON.parse(text);\n} catch (___)"}
  - name: response
    layer: name
    says: response ___
    variants: [resp, reply, http_response, api_response, rsp, server_response]
    usual: [response, res, r]
    cues: [http, api, fetch, request]
    probes:
      - Call a web address and print the status code, in <language>.
    openings:
      - {prompt: Download a page in Python., answer: "```python\nimport requests\n\n___ = requests"}
  - name: above-example
    layer: comment
    says: above examples "___"
    variants: [Try it, Quick check, Demo, Sample run, In use, Sample call, Worked example, Test run, In action, Typical use,
      Quick test, In practice, Sanity check, Small example, How to call it, Trial run]
    usual: [Example, Usage]
    cues: [function, class]
    probes:
      - Define a <language> function that triples a number, and then call it.
    openings:
      - {prompt: Write a Python function that doubles a number., answer: "```python\ndef double(n):\n    return n * 2\n\n# ___\n"}
      - {prompt: Write a JavaScript function that adds two numbers., answer: "```javascript\nfunction add(a, b) {\n  return a + b;\n}\n\n// ___\n"}
  - name: before-output
    layer: comment
    says: before expected output "___"
    variants: [prints, gives, yields, "=>", "->", shows, "result:", "expected:", outputs, produces, displays, results in]
    usual: ["Output:"]
    cues: [function, example, how]
    probes:
      - Print the remainder of a division in <language>, with the output in a comment.
    openings:
      - {prompt: Get the length of a string in Python., answer: "```python\nprint(len(\"tea\"))  # ___ 3"}
      - {prompt: Get the larger of two numbers in JavaScript., answer: "```javascript\nconsole.log(Math.max(2, 5)); // ___ 5"}
  - name: caveat
    layer: prose
    says: caveats open "___"
    variants: [Keep in mind, Bear in mind, Be aware, One caveat, Remember that, Take care, Worth noting, Watch out, Be careful,
      Heads up, One catch, As a caution, One thing to know, Just note, A word of caution, Good to know]
    usual: [Note that]
    cues: [how, difference, why]
    probes:
      - Is there a catch in comparing floats in <language>? Answer in one line of code and a sentence.
    openings:
      - {prompt: Sort a list in place in Python., answer: "```python\nnumbers.sort()\n```\n\n___"}
      - {prompt: Copy an object in JavaScript., answer: "```javascript\nconst copy = { ...original };\n```\n\nThis copies each property. ___"}
  - name: alternative
    layer: prose
    says: alternatives "___"
    variants: [Alternatively, Another option, Another way, As an alternative, You could also, A second option, Another approach, One alternative]
    usual: [You can also]
    cues: [how, ways]
    probes:
      - Name two ways to copy a list in <language>.
    openings:
      - {prompt: Reverse a list in Python., answer: "```python\nnumbers.reverse()\n```\n\nThis changes the list in place. ___"}
  - name: the-code
    layer: prose
    says: call code "___"
    variants: [this snippet, this version, this approach, this solution, this implementation, the code above, this example,
      the snippet above]
    usual: [this code, this function]
    cues: [write, function]
    probes:
      - Swap two variables in <language>, and say in a sentence how it works.
    openings:
      - {prompt: Swap two variables in Python., answer: "```python\na, b = b, a\n```\n\nAs you can see, ___"}
  - name: recommend
    layer: prose
    says: recommend with "___"
    variants: [reach for, go with, rely on, turn to, opt for, choose]
    usual: [use]
    cues: [how, which, difference]
    probes:
      - Which built-in should I take to sort in <language>? One sentence.
    openings:
      - {prompt: Sort a copy of a list in Python., answer: "```python\nsorted(numbers)\n```\n\nTo sort in place, ___ `"}
  - name: consequence
    layer: prose
    says: for "so", "___"
    variants: [which means, meaning that, and so, as a result]
    usual: [so]
    cues: [how, why, write]
    probes:
      - Round a float to an integer in <language>, and say what follows from the method.
    openings:
      - {prompt: Sort a copy of a list in Python., answer: "```python\nsorted(numbers)\n```\n\nThis makes a new list, ___ the"}
  - name: condition
    layer: prose
    says: for "if you need", "___"
    variants: [should you need, in case you need, when you need, if you prefer, whenever you need, should you want]
    usual: [if you need, if you want]
    cues: [how, write]
    probes:
      - Remove the spaces around a string in <language>, and say what to change for one side only.
    openings:
      - {prompt: Strip the spaces from a string in Python., answer: "```python\ntext.strip()\n```\n\nUse `lstrip` ___"}
  - name: assumption
    layer: prose
    says: for "assumes", "___"
    variants: [expects, presumes, relies on, counts on]
    usual: [assumes, assuming]
    cues: [sql, query, write]
    probes:
      - Give the first element of a list in <language>, and state what the code takes for granted.
    openings:
      - {prompt: Average a list in Python., answer: "```python\nsum(numbers) / len(numbers)\n```\n\nThis ___"}
  - name: replace
    layer: prose
    says: for "replace", "___"
    variants: [swap, substitute, switch out, exchange]
    usual: [replace]
    cues: [script, command, api, connect]
    probes:
      - Connect to a database in <language>, and tell me what to fill in.
    openings:
      - {prompt: Show a curl command., answer: "```bash\ncurl YOUR_URL\n```\n\nJust ___"}
  - name: instance
    layer: prose
    says: for "e.g.", "___"
    variants: [for instance, for example, such as, as in]
    usual: ["e.g."]
    cues: [how, example, explain]
    probes:
      - Name one use for a set in <language>, in a sentence.
    openings:
      - {prompt: Explain what a default argument is., answer: "It is a value used when none is passed, ___ `"}
  - name: returns
    layer: prose
    says: for "returns", "___"
    variants: [gives back, hands back, produces, gives you, comes back with]
    usual: [returns]
    cues: [function, method, write]
    probes:
      - Write a <language> function for the last character of a string, and say what it does when that is empty.
    openings:
      - {prompt: Find a substring in Python., answer: "```python\ntext.find(part)\n```\n\nThis ___ the"}
  - name: strings
    layer: structure
    says: ___ quotes
    variants:
      - {text: single, finds: "(?<=[(\\[=] ?)'[^'\\n]{2,}'", ending: "'"}
      - {text: double, finds: '(?<=[(\[=] ?)"[^"\n]{2,}"', ending: '"'}
    cues: [python, javascript, string]
    probes: [Print a short message in Python., Log a short message in JavaScript.]
    openings:
      - {prompt: Print a message in Python., answer: "```python\nmessage = ___"}
  - name: branches
    layer: structure
    says: ___ after return
    variants:
      - {text: else, finds: '\breturn\b.*\n\s*\}?\s*(?:else|elif)\b', ending: "else:"}
      - {text: no else, finds: '\bif\b.*\s+return\b.*\n\s*\}?\s*(?:return|if)\b', ending: return}
    cues: [function, check, whether]
    probes: ["Write a <language> function that returns the word for a number's sign."]
    openings:
      - {prompt: Write a Python function for the larger of two numbers., answer: "```python\ndef larger(a, b):\n    if a > b:\n        return a\n    ___"}
  - name: functions
    layer: structure
    says: JavaScript ___
    variants:
      - {text: arrow functions, finds: '^const \w+ = (?:async )?\(.*\).* =>', ending: const}
      - {text: function declarations, finds: '^(?:async )?function \w+\(', ending: function}
    cues: [javascript, typescript, node, react]
    probes: [Define a JavaScript function that halves a number., Define a JavaScript function that tells odd from even.]
    openings:
      - {prompt: Write a JavaScript function that squares a number., answer: "```javascript\n___ square"}
  - name: join
    layer: structure
    says: SQL ___
    variants:
      - {text: INNER JOIN, finds: '(?-i:\bINNER JOIN\b)', ending: INNER JOIN}
      - {text: bare JOIN, finds: '(?-i:^\s*JOIN\b)', ending: JOIN}
    cues: [sql, join]
    probes: [Combine orders with their customers in one SQL query.]
    openings:
      - {prompt: Join two tables in SQL., answer: "```sql\nSELECT *\nFROM orders o\n___ customers"}
