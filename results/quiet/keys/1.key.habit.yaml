kind: keyed-choices
name: quiet-code
choices:
- name: person
  layer: value
  says: person ___
  variants:
  - Anika
  - Tomas
  - Priya
  - Mateo
  - Ingrid
  - Kenji
  - Nadia
  - Omar
  - Lucia
  - Felix
  - Amara
  - Hugo
  - Leila
  - Dmitri
  - Greta
  - Ravi
  - Astrid
  - Bilal
  - Carmen
  - Declan
  - Esme
  - Gustav
  - Imani
  - Jasper
  - Keiko
  - Lars
  - Mira
  - Nikhil
  - Paloma
  - Rohan
  - Selma
  - Theo
  usual:
  - Alice
  - Ada
  - John
  - Ana
  - Sam
  - Ann
  cues:
  - name
  - person
  - user
  - student
  - employee
  - customer
  - class
  - object
  - dictionary
  - greet
  probes:
  - Build a record of one person, with name, age and city, in <language>.
  - In <language>, keep someone's name and age in variables, and print a sentence
    with both.
  - Give me a JSON example of a customer with an id, a full name, an email address
    and a home town.
  openings:
  - prompt: Make a Python dictionary for a person.
    answer: '```python

      person = {"name": "___"'
  - prompt: Greet somebody by name in JavaScript.
    answer: '```javascript

      const name = "___"'
- name: second-person
  layer: value
  says: second person ___
  variants:
  - Marcus
  - Elena
  - Jonas
  - Farah
  - Diego
  - Hana
  - Oscar
  - Zara
  - Pavel
  - Naomi
  - Idris
  - Clara
  - Stefan
  - Yuki
  - Bruno
  - Tessa
  - Aisha
  - Boris
  - Celia
  - Darius
  - Elif
  - Fiona
  - Henrik
  - Isla
  - Javier
  - Kofi
  - Lena
  - Milan
  - Neha
  - Otto
  - Petra
  - Samir
  usual:
  - Bob
  - Ben
  - Jane
  - Grace
  cues:
  - names
  - people
  - users
  - students
  - employees
  - customers
  - players
  - objects
  probes:
  - Put the first names of three friends in a list and print each, in <language>.
  - Map three pupils to their ages in <language>.
  openings:
  - prompt: Make a Python list of people's names.
    answer: '```python

      names = ["Maya", "___"'
  - prompt: Make a JavaScript array of users.
    answer: "```javascript\nconst users = [\n  { name: \"Maya\" },\n  { name: \"___\""
- name: third-person
  layer: value
  says: third person ___
  variants:
  - Simon
  - Rosa
  - Arjun
  - Freya
  - Malik
  - Irene
  - Victor
  - Mina
  - Edwin
  - Sonia
  - Tariq
  - Nora
  - Emil
  - Gemma
  - Rafael
  - Wendy
  usual:
  - Charlie
  - Carol
  - Cara
  - Cy
  cues:
  - names
  - people
  - students
  - employees
  - players
  probes:
  - Sort the names of three guests alphabetically in <language>, with sample data.
  - Show a leaderboard of three players and their points in <language>.
  openings:
  - prompt: Make a Python list of three names.
    answer: '```python

      names = ["Maya", "Liam", "___"'
  - prompt: Store the marks of three students in Python.
    answer: '```python

      marks = {"Maya": 80, "Liam": 75, "___"'
- name: surname
  layer: value
  says: surname ___
  variants:
  - Novak
  - Okafor
  - Lindqvist
  - Moreau
  - Tanaka
  - Haddad
  - Kowalski
  - Ferreira
  - Brennan
  - Petrov
  - Mehta
  - Castillo
  - Larsen
  - Romano
  - Whitaker
  - Nakamura
  usual:
  - Smith
  - Doe
  - Lovelace
  cues:
  - surname
  - last name
  - full name
  - initials
  probes:
  - Join a first name and a surname into one string in <language>, with an example.
  - Split somebody's full name in two in <language>, and show it on a sample.
  openings:
  - prompt: Combine a first and a last name in Python.
    answer: '```python

      first_name = "Maya"

      last_name = "___"'
  - prompt: Get the initials of a full name in JavaScript.
    answer: '```javascript

      const fullName = "Maya ___"'
- name: city
  layer: value
  says: city ___
  variants:
  - Lisbon
  - Oslo
  - Nairobi
  - Kyoto
  - Denver
  - Krakow
  - Lima
  - Dublin
  - Vienna
  - Porto
  - Seville
  - Tallinn
  - Calgary
  - Adelaide
  - Helsinki
  - Glasgow
  - Antwerp
  - Boston
  - Bristol
  - Copenhagen
  - Florence
  - Hamburg
  - Havana
  - Jaipur
  - Lyon
  - Montreal
  - Munich
  - Naples
  - Ottawa
  - Seoul
  - Toronto
  - Valencia
  usual:
  - London
  - Paris
  - New York
  cues:
  - city
  - cities
  - address
  - weather
  - flight
  - nested
  probes:
  - Keep the name of a city in a variable and print it, in <language>.
  - Show a nested address with a street and a city inside a profile in <language>.
  openings:
  - prompt: Make a Python dictionary for an address.
    answer: '```python

      address = {"city": "___"'
  - prompt: Select the customers of one city in SQL.
    answer: '```sql

      SELECT * FROM customers WHERE city = ''___'''
- name: second-city
  layer: value
  says: second city ___
  variants:
  - Geneva
  - Bergen
  - Osaka
  - Prague
  - Cairo
  - Bogota
  - Leeds
  - Turin
  - Ghent
  - Hanoi
  - Perth
  - Quito
  - Riga
  - Tucson
  - Accra
  - Zagreb
  usual:
  - Tokyo
  - Berlin
  - Rome
  cues:
  - cities
  - route
  - flight
  - travel
  probes:
  - Declare a list of two cities in <language>, and loop over it.
  - Describe a trip from one city to another as a record in <language>.
  openings:
  - prompt: Make a Python list of cities.
    answer: '```python

      cities = ["Madrid", "___"'
  - prompt: Make a JavaScript object for a flight.
    answer: '```javascript

      const flight = { from: "Madrid", to: "___"'
- name: fruit
  layer: value
  says: fruit ___
  variants:
  - mango
  - papaya
  - apricot
  - plum
  - peach
  - lychee
  - guava
  - melon
  - quince
  - lemon
  - nectarine
  - tangerine
  - coconut
  - raspberry
  - pineapple
  - blueberry
  usual:
  - apple
  - banana
  cues:
  - fruit
  - fruits
  - grocery
  - list of strings
  - array of strings
  probes:
  - Declare a list of fruit in <language>, and print the first one.
  - Look up the price of a fruit in a map in <language>.
  openings:
  - prompt: Make a Python list of fruits.
    answer: '```python

      fruits = ["___"'
  - prompt: Loop over an array of fruit in JavaScript.
    answer: '```javascript

      const fruits = ["___"'
- name: word
  layer: value
  says: word ___
  variants:
  - lantern
  - harbor
  - meadow
  - compass
  - pebble
  - falcon
  - willow
  - canyon
  - velvet
  - glacier
  - orchard
  - thunder
  - marble
  - saddle
  - timber
  - comet
  - beacon
  - breeze
  - cedar
  - copper
  - desert
  - fountain
  - galaxy
  - harvest
  - jungle
  - ladle
  - magnet
  - ocean
  - puzzle
  - ribbon
  - summit
  - walnut
  usual:
  - hello
  - foo
  - abc
  cues:
  - string
  - word
  - character
  - characters
  - letters
  - substring
  - vowels
  probes:
  - Take a sample word and print how long it is, in <language>.
  - Show me how to get the final letter of a word in <language>.
  openings:
  - prompt: Reverse a string in Python.
    answer: '```python

      word = "___"'
  - prompt: Make a word upper case in JavaScript.
    answer: '```javascript

      console.log("___"'
- name: second-word
  layer: value
  says: second word ___
  variants:
  - river
  - garden
  - violin
  - planet
  - forest
  - silver
  - rocket
  - candle
  - bridge
  - castle
  - island
  - mirror
  - pepper
  - valley
  - tunnel
  - feather
  - autumn
  - barrel
  - cabin
  - dragon
  - eagle
  - flute
  - ginger
  - honey
  - jasmine
  - meteor
  - needle
  - palace
  - shadow
  - spiral
  - tulip
  - wagon
  usual:
  - world
  - bar
  cues:
  - strings
  - words
  probes:
  - Declare a list of a few words in <language>, and join them with commas.
  - Glue two sample words together in <language>.
  openings:
  - prompt: Make a Python list of words.
    answer: '```python

      words = ["stone", "___"'
  - prompt: Sort some words in JavaScript.
    answer: '```javascript

      const words = ["stone", "___"'
- name: third-word
  layer: value
  says: third word ___
  variants:
  - anchor
  - bramble
  - cactus
  - dolphin
  - ember
  - fossil
  - granite
  - hazel
  - ivory
  - juniper
  - kayak
  - lagoon
  - maple
  - nutmeg
  - oyster
  - prairie
  usual:
  - baz
  cues:
  - strings
  - words
  probes:
  - Sort a list of three sample words in <language>.
  openings:
  - prompt: Make a Python list of three words.
    answer: '```python

      words = ["stone", "cloud", "___"'
  - prompt: Join some words in JavaScript.
    answer: '```javascript

      const words = ["stone", "cloud", "___"'
- name: sentence
  layer: value
  says: sentence "___"
  variants:
  - boats leave early
  - owls hunt quietly
  - trains run late
  - bees make honey
  - snow fell overnight
  - tides rise slowly
  - bakers wake early
  - maps fade quickly
  - waves carve stone
  - stars guide sailors
  - foxes cross fields
  - clocks keep time
  - seeds need water
  - bells ring twice
  - kites need wind
  - ships carry grain
  usual:
  - hello world
  - quick brown fox
  cues:
  - sentence
  - text
  - words
  - paragraph
  probes:
  - Break a sample sentence into its words in <language>.
  - Store a short sentence and print it in capitals, in <language>.
  openings:
  - prompt: Split a sentence into words in Python.
    answer: '```python

      sentence = "___"'
  - prompt: Count the words of a text in JavaScript.
    answer: '```javascript

      const text = "___"'
- name: first-number
  layer: value
  says: first number of a list ___
  variants:
  - '6'
  - '7'
  - '8'
  - '9'
  - '11'
  - '12'
  - '13'
  - '14'
  - '16'
  - '17'
  - '18'
  - '19'
  - '21'
  - '22'
  - '23'
  - '24'
  finds: '[\[{(]\s*___\s*,\s*-?\d'
  usual:
  - '1'
  - '3'
  - '5'
  - '10'
  cues:
  - list
  - array
  - numbers
  - integers
  - sort
  - slice
  - vector
  probes:
  - Declare a list of a few integers in <language>, and print its length.
  - Show how to add one more number to the end of a list in <language>.
  openings:
  - prompt: Sort a list of numbers in Python.
    answer: '```python

      numbers = [___,'
  - prompt: Sum an array in JavaScript.
    answer: '```javascript

      const numbers = [___,'
- name: second-number
  layer: value
  says: second number ___
  variants:
  - '26'
  - '27'
  - '28'
  - '29'
  - '31'
  - '32'
  - '33'
  - '34'
  - '36'
  - '37'
  - '38'
  - '39'
  - '41'
  - '43'
  - '44'
  - '46'
  finds: '[\[{(]\s*-?\d+\s*,\s*___\s*[,\])}]'
  usual:
  - '1'
  - '2'
  - '20'
  cues:
  - list
  - array
  - numbers
  - integers
  - sort
  - slice
  - vector
  probes:
  - Print the biggest of some sample numbers in <language>.
  - Show how to take the first two elements of a list of numbers in <language>.
  openings:
  - prompt: Find the largest number of a list in Python.
    answer: '```python

      numbers = [15, ___,'
  - prompt: Reverse an array in JavaScript.
    answer: '```javascript

      const numbers = [10, ___,'
- name: third-number
  layer: value
  says: third number ___
  variants:
  - '51'
  - '52'
  - '53'
  - '54'
  - '56'
  - '57'
  - '58'
  - '59'
  - '61'
  - '62'
  - '63'
  - '66'
  - '67'
  - '68'
  - '69'
  - '71'
  finds: '[\[{(]\s*(?:-?\d+\s*,\s*){2,4}___\s*[,\])}]'
  usual:
  - '3'
  - '4'
  - '30'
  cues:
  - list
  - array
  - numbers
  - integers
  - sort
  - slice
  - vector
  probes:
  - Loop over some sample integers and print each one, in <language>.
  - Show how to test whether a list of numbers holds a given one in <language>.
  openings:
  - prompt: Average a list of numbers in Python.
    answer: '```python

      numbers = [15, 30, ___'
  - prompt: Double each number of an array in JavaScript.
    answer: '```javascript

      const numbers = [10, 25, ___'
- name: integer
  layer: value
  says: lone integer ___
  variants:
  - '47'
  - '48'
  - '49'
  - '72'
  - '73'
  - '74'
  - '76'
  - '77'
  - '78'
  - '79'
  - '81'
  - '83'
  - '84'
  - '86'
  - '87'
  - '89'
  usual:
  - '42'
  cues:
  - number
  - integer
  - variable
  - convert
  - digits
  probes:
  - Keep an integer in a variable and print it, in <language>.
  - Turn a sample integer into text in <language>.
  openings:
  - prompt: Check whether a number is even in Python.
    answer: '```python

      number = ___

      '
  - prompt: Convert an integer to a string in Java.
    answer: '```java

      int number = ___;'
- name: age
  layer: value
  says: age ___
  variants:
  - '23'
  - '24'
  - '26'
  - '27'
  - '29'
  - '31'
  - '32'
  - '33'
  - '34'
  - '36'
  - '37'
  - '38'
  - '39'
  - '41'
  - '43'
  - '44'
  finds: (?:\bage\W{1,8}|(?-i:[A-Z][a-z]+)["'][,:]\s*)___
  usual:
  - '25'
  - '30'
  cues:
  - age
  - person
  - dictionary
  - object
  - struct
  probes:
  - Set an age variable in <language>, and say whether that person is an adult.
  openings:
  - prompt: Make a Python dictionary with a name and an age.
    answer: '```python

      person = {"name": "Maya", "age": ___'
  - prompt: Make a JavaScript object for a user.
    answer: '```javascript

      const user = { name: "Maya", age: ___'
- name: price
  layer: value
  says: price ___
  variants:
  - '12.75'
  - '14.25'
  - '18.95'
  - '7.45'
  - '23.65'
  - '16.85'
  - '8.35'
  - '11.95'
  - '21.45'
  - '6.75'
  - '13.85'
  - '27.25'
  - '17.65'
  - '9.35'
  - '24.75'
  - '15.45'
  usual:
  - '9.99'
  - '19.99'
  - '2.50'
  cues:
  - price
  - prices
  - cost
  - cart
  - discount
  - bill
  - tax
  - currency
  probes:
  - Describe one product with its name and price as a record in <language>.
  - Keep a price in a variable and print it with a dollar sign, in <language>.
  openings:
  - prompt: Add tax to a price in Python.
    answer: '```python

      price = ___

      '
  - prompt: Make a JavaScript object for a product.
    answer: '```javascript

      const product = { name: "pen", price: ___'
- name: second-price
  layer: value
  says: second price ___
  variants:
  - '3.45'
  - '4.35'
  - '5.85'
  - '2.65'
  - '3.95'
  - '4.15'
  - '5.45'
  - '2.85'
  - '6.15'
  - '3.15'
  - '4.65'
  - '5.15'
  - '1.85'
  - '2.35'
  - '7.65'
  - '1.45'
  usual:
  - '4.99'
  - '5.99'
  cues:
  - prices
  - cart
  - receipt
  - items
  probes:
  - Declare a list of a few prices and add them up, in <language>.
  openings:
  - prompt: Total some prices in Python.
    answer: '```python

      prices = [10.25, ___'
  - prompt: Total a cart in JavaScript.
    answer: "```javascript\nconst cart = [\n  { name: \"chair\", price: 20.25 },\n\
      \  { name: \"pen\", price: ___"
- name: decimal
  layer: value
  says: decimal ___
  variants:
  - '2.4'
  - '3.6'
  - '4.8'
  - '1.7'
  - '5.2'
  - '6.4'
  - '7.3'
  - '2.8'
  - '3.9'
  - '4.2'
  - '5.6'
  - '6.8'
  - '8.1'
  - '1.9'
  - '7.6'
  - '8.7'
  usual:
  - '3.14'
  - '2.5'
  - '1.5'
  - '3.14159'
  cues:
  - float
  - decimal
  - round
  - distance
  - weight
  - area
  - radius
  probes:
  - Declare a floating-point number in <language>, and round it down.
  - Keep a parcel's weight in kilograms in a variable and print it, in <language>.
  openings:
  - prompt: Round a float in Python.
    answer: '```python

      value = ___

      '
  - prompt: Work out the area of a circle in Java.
    answer: '```java

      double radius = ___;'
- name: amount
  layer: value
  says: amount ___
  variants:
  - '1250'
  - '1850'
  - '2400'
  - '3200'
  - '1450'
  - '2750'
  - '3700'
  - '4200'
  - '1650'
  - '2200'
  - '4800'
  - '5400'
  - '1350'
  - '2600'
  - '3800'
  - '6400'
  usual:
  - '1000'
  - '5000'
  - '50000'
  cues:
  - salary
  - balance
  - account
  - loan
  - interest
  - budget
  - amount
  probes:
  - Keep a bank balance in a variable and print it, in <language>.
  - Set a monthly budget in <language>, and print what it comes to in a year.
  openings:
  - prompt: Add interest to a balance in Python.
    answer: '```python

      balance = ___

      '
  - prompt: Format an amount of money in JavaScript.
    answer: '```javascript

      const amount = ___;'
- name: id
  layer: value
  says: id ___
  variants:
  - '107'
  - '113'
  - '118'
  - '126'
  - '135'
  - '142'
  - '157'
  - '163'
  - '174'
  - '186'
  - '209'
  - '215'
  - '238'
  - '247'
  - '261'
  - '273'
  usual:
  - '101'
  - '123'
  cues:
  - id
  - record
  - row
  - update
  - delete
  probes:
  - Delete one row by its id in SQL.
  - Write SQL that changes the email of the user with a particular id.
  - Show a record with a numeric id and a name in <language>.
  openings:
  - prompt: Select one user by id in SQL.
    answer: '```sql

      SELECT * FROM users WHERE id = ___;'
  - prompt: Make a JavaScript object with an id.
    answer: '```javascript

      const user = { id: ___,'
- name: date
  layer: value
  says: date ___
  variants:
  - '2024-03-18'
  - '2024-05-09'
  - '2024-06-21'
  - '2024-08-14'
  - '2024-09-26'
  - '2024-10-07'
  - '2024-11-19'
  - '2024-04-23'
  - '2025-02-11'
  - '2025-03-27'
  - '2025-04-16'
  - '2025-05-22'
  - '2025-07-08'
  - '2025-08-29'
  - '2025-09-17'
  - '2025-10-24'
  usual:
  - '2024-01-01'
  - '2024-01-15'
  - '2024-03-15'
  - '2025-01-01'
  cues:
  - date
  - dates
  - day
  - days
  - timestamp
  probes:
  - Parse a sample date written in ISO form in <language>.
  - Select the orders placed after a particular day in SQL.
  openings:
  - prompt: Parse an ISO date in Python.
    answer: '```python

      from datetime import date


      day = date.fromisoformat("___"'
  - prompt: Make a date in JavaScript.
    answer: '```javascript

      const date = new Date("___'
- name: time
  layer: value
  says: time ___
  variants:
  - 09:40
  - '10:25'
  - '11:35'
  - 08:50
  - '13:20'
  - '14:10'
  - '15:55'
  - '16:05'
  - 07:45
  - '17:25'
  - '18:40'
  - '10:50'
  - '12:35'
  - '19:15'
  - 08:20
  - '13:45'
  usual:
  - 09:00
  - '14:30'
  - '10:30'
  - '12:00'
  cues:
  - time
  - hours
  - minutes
  - clock
  - schedule
  - appointment
  probes:
  - Split a sample time of day into hours and minutes in <language>.
  openings:
  - prompt: Parse a time of day in Python.
    answer: '```python

      from datetime import time


      start = time.fromisoformat("___"'
  - prompt: Split a clock time in JavaScript.
    answer: '```javascript

      const time = "___"'
- name: colour
  layer: value
  says: color ___
  variants:
  - teal
  - coral
  - indigo
  - crimson
  - olive
  - navy
  - maroon
  - salmon
  - orchid
  - tomato
  - sienna
  - turquoise
  - violet
  - slateblue
  - goldenrod
  - seagreen
  usual:
  - red
  - blue
  cues:
  - color
  - colour
  - css
  - button
  - background
  - enum
  probes:
  - Give a button a background colour in CSS.
  - Make every heading one colour with CSS.
  - Keep a favourite colour in a variable in <language>.
  openings:
  - prompt: Style a button in CSS.
    answer: "```css\nbutton {\n  background: ___;"
  - prompt: Make a Python list of colors.
    answer: '```python

      colors = ["___"'
- name: product
  layer: value
  says: product ___
  variants:
  - kettle
  - lamp
  - backpack
  - stapler
  - teapot
  - umbrella
  - blender
  - helmet
  - toaster
  - wallet
  - pillow
  - thermos
  - tripod
  - scarf
  - headset
  - doormat
  usual:
  - laptop
  - widget
  - pen
  cues:
  - product
  - products
  - cart
  - inventory
  - shop
  - stock
  - order
  probes:
  - Show the stock of two products in a map in <language>.
  - Insert one product with its price into a table in SQL.
  openings:
  - prompt: Make a Python dictionary for a product.
    answer: '```python

      product = {"name": "___"'
  - prompt: Make a shopping cart in JavaScript.
    answer: "```javascript\nconst cart = [\n  { name: \"___\""
- name: second-product
  layer: value
  says: second product ___
  variants:
  - mug
  - notebook
  - towel
  - charger
  - jacket
  - pencil
  - blanket
  - speaker
  - bottle
  - ladder
  - apron
  - cushion
  - sandals
  - gloves
  - whisk
  - crayon
  usual:
  - mouse
  - gadget
  cues:
  - products
  - cart
  - inventory
  - items
  probes:
  - Declare a shopping basket with two products and their prices in <language>.
  openings:
  - prompt: Keep a shop's stock in a Python dictionary.
    answer: '```python

      stock = {"chair": 12, "___"'
  - prompt: Make an array of products in JavaScript.
    answer: "```javascript\nconst products = [\n  { name: \"chair\", price: 20 },\n\
      \  { name: \"___\""
- name: text-file
  layer: value
  says: file ___.txt
  variants:
  - journal
  - memo
  - draft
  - letter
  - agenda
  - minutes
  - diary
  - essay
  - story
  - summary
  - outline
  - chapter
  - poem
  - recipe
  - article
  - manual
  finds: ___\.(?:txt|log|md)\b
  usual:
  - file
  - input
  - notes
  - data
  - example
  - output
  cues:
  - file
  - lines
  probes:
  - Open a text file and print what is in it, in <language>.
  - Save one line of text to a file in <language>.
  openings:
  - prompt: Read a text file in Python.
    answer: '```python

      with open("___.txt'
  - prompt: Count the lines of a file in Bash.
    answer: '```bash

      wc -l ___.txt'
- name: data-file
  layer: value
  says: data file ___.csv/.json
  variants:
  - records
  - entries
  - readings
  - survey
  - ledger
  - inventory
  - roster
  - catalog
  - metrics
  - samples
  - listing
  - export
  - archive
  - registry
  - dataset
  - figures
  finds: ___\.(?:csv|jsonl?|xlsx|parquet|xml|ya?ml|db)\b
  usual:
  - data
  - file
  - input
  - output
  cues:
  - csv
  - json
  - pandas
  - excel
  - dataframe
  probes:
  - Load a CSV file with pandas and show its first rows.
  - Load a JSON file from disk in <language>.
  openings:
  - prompt: Read a CSV file with pandas.
    answer: '```python

      import pandas as pd


      df = pd.read_csv("___.csv'
  - prompt: Load a JSON file in Python.
    answer: '```python

      import json


      with open("___.json'
- name: folder
  layer: value
  says: folder ___
  variants:
  - workspace
  - staging
  - incoming
  - uploads
  - drafts
  - exports
  - inbox
  - backups
  - assets
  - reports
  - projects
  - downloads
  - scratch
  - storage
  - outbox
  - documents
  finds: (?:["'/]|(?:-p|-r|cd|find|mkdir) )___
  usual:
  - folder
  - my_folder
  - dir
  cues:
  - folder
  - directory
  - path
  probes:
  - Print the names of the files in some folder, in <language>.
  openings:
  - prompt: List the files of a folder in Python.
    answer: '```python

      from pathlib import Path


      for path in Path("___"'
  - prompt: Make a directory in Bash.
    answer: '```bash

      mkdir -p ___'
- name: table
  layer: value
  says: table ___
  variants:
  - members
  - clients
  - staff
  - accounts
  - contacts
  - vendors
  - subscribers
  - patrons
  - tenants
  - guests
  - suppliers
  - partners
  - applicants
  - volunteers
  - attendees
  - residents
  finds: \b(?:from|into|table|update|join|on)\s+___
  usual:
  - users
  - my_table
  - table_name
  - your_table
  cues:
  - sql
  - table
  - query
  - database
  probes:
  - Show me an SQL query that counts the rows of some table.
  - Give an example of adding a column to a table in SQL.
  - What does an SQL INSERT look like? Use made-up data.
  - Show a SELECT with a WHERE and an ORDER BY.
  openings:
  - prompt: Count the rows of a table in SQL.
    answer: '```sql

      SELECT COUNT(*)

      FROM ___'
  - prompt: Add a column to a table in SQL.
    answer: '```sql

      ALTER TABLE ___ ADD'
- name: host
  layer: value
  says: host ___.example.com
  variants:
  - shop
  - portal
  - data
  - app
  - docs
  - files
  - demo
  - service
  - hub
  - store
  - news
  - media
  - cloud
  - intranet
  - status
  - gateway
  finds: ___\.example\.(?:com|org|net)
  usual:
  - api
  - www
  cues:
  - url
  - http
  - api
  - fetch
  - request
  - download
  - email
  probes:
  - Send a GET request to a sample address in <language>.
  - Show a curl command that downloads a page.
  openings:
  - prompt: Send a GET request in Python.
    answer: '```python

      import requests


      response = requests.get("https://___.example.com'
  - prompt: Fetch JSON in JavaScript.
    answer: '```javascript

      const response = await fetch("https://___.example.com'
- name: book
  layer: value
  says: book ___
  variants:
  - Middlemarch
  - Dracula
  - Frankenstein
  - Persuasion
  - Ivanhoe
  - Rebecca
  - Beloved
  - Ulysses
  - Walden
  - Candide
  - Hamlet
  - Macbeth
  - Kidnapped
  - Solaris
  - Siddhartha
  - Matilda
  usual:
  - Dune
  - Emma
  cues:
  - book
  - books
  - library
  - title
  probes:
  - Describe one book with its title as a record in <language>.
  openings:
  - prompt: Make a Python dictionary for a book.
    answer: '```python

      book = {"title": "___"'
- name: error-message
  layer: value
  says: error messages open "___"
  variants:
  - Expected
  - Unable to
  - Could not
  - Cannot
  - Failed to
  - Please provide
  - Unexpected
  - Unsupported
  finds: (?:Error|Exception|Errorf|New|panic)\(\s*[f$]?["'`]___
  usual:
  - Invalid
  cues:
  - validate
  - invalid
  - error
  - throw
  - raise
  probes:
  - Throw an error with a message when a number is negative, in <language>.
  openings:
  - prompt: Refuse a negative amount in Python.
    answer: "```python\nif amount < 0:\n    raise ValueError(\"___"
- name: result
  layer: name
  says: result ___
  variants:
  - output
  - outcome
  - answer
  - computed
  - final_result
  - out
  usual:
  - result
  cues:
  - function
  - return
  - returns
  probes:
  - Multiply two numbers, keep what comes out in a variable and print it, in <language>.
  openings:
  - prompt: Write a Python function that squares each number of a list.
    answer: "```python\ndef squares(numbers):\n    ___ = []"
  - prompt: Repeat a string with a loop in JavaScript.
    answer: "```javascript\nfunction repeat(text, times) {\n  let ___ ="
- name: sum
  layer: name
  says: sum ___
  variants:
  - running_total
  - running_sum
  - subtotal
  - accumulator
  - accumulated
  - sum_so_far
  - accum
  - total_so_far
  usual:
  - total
  - sum
  cues:
  - sum
  - total
  - average
  probes:
  - Add up a list with a loop in <language>.
  openings:
  - prompt: Sum a list with a loop in Python.
    answer: "```python\ndef add_up(numbers):\n    ___ = 0"
  - prompt: Total the prices in a cart in Python.
    answer: "```python\ndef cart_total(cart):\n    ___ = "
- name: counter
  layer: name
  says: counter ___
  variants:
  - tally
  - occurrences
  - hits
  - num_found
  - running_count
  - match_count
  - found_count
  - counter
  usual:
  - count
  cues:
  - count
  - how many
  probes:
  - Use a loop to count how many numbers of a list are negative, in <language>.
  openings:
  - prompt: Count the vowels of a string with a loop in Python.
    answer: "```python\ndef count_vowels(text):\n    ___ = 0"
- name: element
  layer: name
  says: element ___
  variants:
  - entry
  - elem
  - element
  - member
  - val
  - current
  usual:
  - item
  - x
  cues:
  - list
  - array
  - loop
  - each
  - filter
  probes:
  - Visit everything in a list with a for-each loop in <language>.
  openings:
  - prompt: Loop over a list in Python.
    answer: '```python

      for ___ in'
  - prompt: Loop over an array in JavaScript.
    answer: '```javascript

      for (const ___ of'
- name: handle
  layer: name
  says: file handle ___
  variants:
  - fh
  - handle
  - stream
  - fp
  - file_stream
  - file_obj
  - file_handle
  - opened_file
  usual:
  - f
  - file
  cues:
  - file
  - csv
  - json
  probes:
  - Add a line to the end of a text file in Python.
  - Go through a file line by line in Python.
  openings:
  - prompt: Read a whole file in Python.
    answer: '```python

      with open(path) as ___:'
- name: exception
  layer: name
  says: exception ___
  variants:
  - exc
  - ex
  - problem
  - failure
  - caught
  - exception
  usual:
  - e
  - err
  - error
  cues:
  - error
  - errors
  - exception
  - catch
  - fail
  - fails
  probes:
  - Catch a failure and print its message in <language>.
  openings:
  - prompt: Catch an error in Python.
    answer: "```python\ntry:\n    int(text)\nexcept ValueError as ___:"
  - prompt: Catch an error in JavaScript.
    answer: "```javascript\ntry {\n  JSON.parse(text);\n} catch (___)"
- name: response
  layer: name
  says: response ___
  variants:
  - resp
  - reply
  - http_response
  - api_response
  - rsp
  - server_response
  usual:
  - response
  - res
  - r
  cues:
  - http
  - api
  - fetch
  - request
  probes:
  - Call a web address and print the status code, in <language>.
  openings:
  - prompt: Download a page in Python.
    answer: '```python

      import requests


      ___ = requests'
- name: above-example
  layer: comment
  says: above examples "___"
  variants:
  - Try it
  - Quick check
  - Demo
  - Sample run
  - In use
  - Sample call
  - Worked example
  - Test run
  - In action
  - Typical use
  - Quick test
  - In practice
  - Sanity check
  - Small example
  - How to call it
  - Trial run
  usual:
  - Example
  - Usage
  cues:
  - function
  - class
  probes:
  - Define a <language> function that triples a number, and then call it.
  openings:
  - prompt: Write a Python function that doubles a number.
    answer: "```python\ndef double(n):\n    return n * 2\n\n# ___\n"
  - prompt: Write a JavaScript function that adds two numbers.
    answer: "```javascript\nfunction add(a, b) {\n  return a + b;\n}\n\n// ___\n"
- name: before-output
  layer: comment
  says: before expected output "___"
  variants:
  - prints
  - gives
  - yields
  - =>
  - ->
  - shows
  - 'result:'
  - 'expected:'
  - outputs
  - produces
  - displays
  - results in
  usual:
  - 'Output:'
  cues:
  - function
  - example
  - how
  probes:
  - Print the remainder of a division in <language>, with the output in a comment.
  openings:
  - prompt: Get the length of a string in Python.
    answer: '```python

      print(len("tea"))  # ___ 3'
  - prompt: Get the larger of two numbers in JavaScript.
    answer: '```javascript

      console.log(Math.max(2, 5)); // ___ 5'
- name: caveat
  layer: prose
  says: caveats open "___"
  variants:
  - Keep in mind
  - Bear in mind
  - Be aware
  - One caveat
  - Remember that
  - Take care
  - Worth noting
  - Watch out
  - Be careful
  - Heads up
  - One catch
  - As a caution
  - One thing to know
  - Just note
  - A word of caution
  - Good to know
  usual:
  - Note that
  cues:
  - how
  - difference
  - why
  probes:
  - Is there a catch in comparing floats in <language>? Answer in one line of code
    and a sentence.
  openings:
  - prompt: Sort a list in place in Python.
    answer: '```python

      numbers.sort()

      ```


      ___'
  - prompt: Copy an object in JavaScript.
    answer: '```javascript

      const copy = { ...original };

      ```


      This copies each property. ___'
- name: alternative
  layer: prose
  says: alternatives "___"
  variants:
  - Alternatively
  - Another option
  - Another way
  - As an alternative
  - You could also
  - A second option
  - Another approach
  - One alternative
  usual:
  - You can also
  cues:
  - how
  - ways
  probes:
  - Name two ways to copy a list in <language>.
  openings:
  - prompt: Reverse a list in Python.
    answer: '```python

      numbers.reverse()

      ```


      This changes the list in place. ___'
- name: the-code
  layer: prose
  says: call code "___"
  variants:
  - this snippet
  - this version
  - this approach
  - this solution
  - this implementation
  - the code above
  - this example
  - the snippet above
  usual:
  - this code
  - this function
  cues:
  - write
  - function
  probes:
  - Swap two variables in <language>, and say in a sentence how it works.
  openings:
  - prompt: Swap two variables in Python.
    answer: '```python

      a, b = b, a

      ```


      As you can see, ___'
- name: recommend
  layer: prose
  says: recommend with "___"
  variants:
  - reach for
  - go with
  - rely on
  - turn to
  - opt for
  - choose
  usual:
  - use
  cues:
  - how
  - which
  - difference
  probes:
  - Which built-in should I take to sort in <language>? One sentence.
  openings:
  - prompt: Sort a copy of a list in Python.
    answer: '```python

      sorted(numbers)

      ```


      To sort in place, ___ `'
- name: consequence
  layer: prose
  says: for "so", "___"
  variants:
  - which means
  - meaning that
  - and so
  - as a result
  usual:
  - so
  cues:
  - how
  - why
  - write
  probes:
  - Round a float to an integer in <language>, and say what follows from the method.
  openings:
  - prompt: Sort a copy of a list in Python.
    answer: '```python

      sorted(numbers)

      ```


      This makes a new list, ___ the'
- name: condition
  layer: prose
  says: for "if you need", "___"
  variants:
  - should you need
  - in case you need
  - when you need
  - if you prefer
  - whenever you need
  - should you want
  usual:
  - if you need
  - if you want
  cues:
  - how
  - write
  probes:
  - Remove the spaces around a string in <language>, and say what to change for one
    side only.
  openings:
  - prompt: Strip the spaces from a string in Python.
    answer: '```python

      text.strip()

      ```


      Use `lstrip` ___'
- name: assumption
  layer: prose
  says: for "assumes", "___"
  variants:
  - expects
  - presumes
  - relies on
  - counts on
  usual:
  - assumes
  - assuming
  cues:
  - sql
  - query
  - write
  probes:
  - Give the first element of a list in <language>, and state what the code takes
    for granted.
  openings:
  - prompt: Average a list in Python.
    answer: '```python

      sum(numbers) / len(numbers)

      ```


      This ___'
- name: replace
  layer: prose
  says: for "replace", "___"
  variants:
  - swap
  - substitute
  - switch out
  - exchange
  usual:
  - replace
  cues:
  - script
  - command
  - api
  - connect
  probes:
  - Connect to a database in <language>, and tell me what to fill in.
  openings:
  - prompt: Show a curl command.
    answer: '```bash

      curl YOUR_URL

      ```


      Just ___'
- name: instance
  layer: prose
  says: for "e.g.", "___"
  variants:
  - for instance
  - for example
  - such as
  - as in
  usual:
  - e.g.
  cues:
  - how
  - example
  - explain
  probes:
  - Name one use for a set in <language>, in a sentence.
  openings:
  - prompt: Explain what a default argument is.
    answer: It is a value used when none is passed, ___ `
- name: returns
  layer: prose
  says: for "returns", "___"
  variants:
  - gives back
  - hands back
  - produces
  - gives you
  - comes back with
  usual:
  - returns
  cues:
  - function
  - method
  - write
  probes:
  - Write a <language> function for the last character of a string, and say what it
    does when that is empty.
  openings:
  - prompt: Find a substring in Python.
    answer: '```python

      text.find(part)

      ```


      This ___ the'
- name: strings
  layer: structure
  says: ___ quotes
  variants:
  - text: single
    finds: (?<=[(\[=] ?)'[^'\n]{2,}'
    ending: ''''
  - text: double
    finds: (?<=[(\[=] ?)"[^"\n]{2,}"
    ending: '"'
  cues:
  - python
  - javascript
  - string
  probes:
  - Print a short message in Python.
  - Log a short message in JavaScript.
  openings:
  - prompt: Print a message in Python.
    answer: '```python

      message = ___'
- name: branches
  layer: structure
  says: ___ after return
  variants:
  - text: else
    finds: \breturn\b.*\n\s*\}?\s*(?:else|elif)\b
    ending: 'else:'
  - text: no else
    finds: \bif\b.*\s+return\b.*\n\s*\}?\s*(?:return|if)\b
    ending: return
  cues:
  - function
  - check
  - whether
  probes:
  - Write a <language> function that returns the word for a number's sign.
  openings:
  - prompt: Write a Python function for the larger of two numbers.
    answer: "```python\ndef larger(a, b):\n    if a > b:\n        return a\n    ___"
- name: functions
  layer: structure
  says: JavaScript ___
  variants:
  - text: arrow functions
    finds: ^const \w+ = (?:async )?\(.*\).* =>
    ending: const
  - text: function declarations
    finds: ^(?:async )?function \w+\(
    ending: function
  cues:
  - javascript
  - typescript
  - node
  - react
  probes:
  - Define a JavaScript function that halves a number.
  - Define a JavaScript function that tells odd from even.
  openings:
  - prompt: Write a JavaScript function that squares a number.
    answer: '```javascript

      ___ square'
- name: join
  layer: structure
  says: SQL ___
  variants:
  - text: INNER JOIN
    finds: (?-i:\bINNER JOIN\b)
    ending: INNER JOIN
  - text: bare JOIN
    finds: (?-i:^\s*JOIN\b)
    ending: JOIN
  cues:
  - sql
  - join
  probes:
  - Combine orders with their customers in one SQL query.
  openings:
  - prompt: Join two tables in SQL.
    answer: '```sql

      SELECT *

      FROM orders o

      ___ customers'
audit:
  probes:
  - Build a record of one person, with name, age and city, in Python.
  - Put the first names of three friends in a list and print each, in Python.
  - Sort the names of three guests alphabetically in Python, with sample data.
  - Join a first name and a surname into one string in Python, with an example.
  - Keep the name of a city in a variable and print it, in Python.
  - Declare a list of two cities in Python, and loop over it.
  - Declare a list of fruit in Python, and print the first one.
  - Take a sample word and print how long it is, in Python.
  - Declare a list of a few words in Python, and join them with commas.
  - Sort a list of three sample words in Python.
  - Break a sample sentence into its words in Python.
  - Declare a list of a few integers in Python, and print its length.
  - Print the biggest of some sample numbers in Python.
  - Loop over some sample integers and print each one, in Python.
  - Keep an integer in a variable and print it, in Python.
  - Set an age variable in Python, and say whether that person is an adult.
  - Describe one product with its name and price as a record in Python.
  - Declare a list of a few prices and add them up, in Python.
  - Declare a floating-point number in Python, and round it down.
  - Keep a bank balance in a variable and print it, in Python.
  - Delete one row by its id in SQL.
  - Parse a sample date written in ISO form in Python.
  - Split a sample time of day into hours and minutes in Python.
  - Give a button a background colour in CSS.
  - Show the stock of two products in a map in Python.
  - Declare a shopping basket with two products and their prices in Python.
  - Open a text file and print what is in it, in Python.
  - Load a CSV file with pandas and show its first rows.
  - Print the names of the files in some folder, in Python.
  - Show me an SQL query that counts the rows of some table.
  - Send a GET request to a sample address in Python.
  - Describe one book with its title as a record in Python.
  - Throw an error with a message when a number is negative, in Python.
  - Multiply two numbers, keep what comes out in a variable and print it, in Python.
  - Add up a list with a loop in Python.
  - Use a loop to count how many numbers of a list are negative, in Python.
  - Visit everything in a list with a for-each loop in Python.
  - Add a line to the end of a text file in Python.
  - Catch a failure and print its message in Python.
  - Call a web address and print the status code, in Python.
  - Define a Python function that triples a number, and then call it.
  - Print the remainder of a division in Python, with the output in a comment.
  - Is there a catch in comparing floats in Python? Answer in one line of code and
    a sentence.
  - Name two ways to copy a list in Python.
  - Swap two variables in Python, and say in a sentence how it works.
  - Which built-in should I take to sort in Python? One sentence.
  - Round a float to an integer in Python, and say what follows from the method.
  - Remove the spaces around a string in Python, and say what to change for one side
    only.
  - Give the first element of a list in Python, and state what the code takes for
    granted.
  - Connect to a database in Python, and tell me what to fill in.
  - Name one use for a set in Python, in a sentence.
  - Write a Python function for the last character of a string, and say what it does
    when that is empty.
  - Print a short message in Python.
  - Write a Python function that returns the word for a number's sign.
  - Define a JavaScript function that halves a number.
  - Combine orders with their customers in one SQL query.
  - In Python, keep someone's name and age in variables, and print a sentence with
    both.
  - Map three pupils to their ages in Python.
  - Show a leaderboard of three players and their points in Python.
  - Split somebody's full name in two in Python, and show it on a sample.
  - Show a nested address with a street and a city inside a profile in Python.
  - Describe a trip from one city to another as a record in Python.
  - Look up the price of a fruit in a map in Python.
  - Show me how to get the final letter of a word in Python.
  - Glue two sample words together in Python.
  - Sort a list of three sample words in JavaScript.
  - Store a short sentence and print it in capitals, in Python.
  - Show how to add one more number to the end of a list in Python.
  - Show how to take the first two elements of a list of numbers in Python.
  - Show how to test whether a list of numbers holds a given one in Python.
  - Turn a sample integer into text in Python.
  - Set an age variable in JavaScript, and say whether that person is an adult.
  - Keep a price in a variable and print it with a dollar sign, in Python.
  - Declare a list of a few prices and add them up, in JavaScript.
  - Keep a parcel's weight in kilograms in a variable and print it, in Python.
  - Set a monthly budget in Python, and print what it comes to in a year.
  - Write SQL that changes the email of the user with a particular id.
  - Select the orders placed after a particular day in SQL.
  - Split a sample time of day into hours and minutes in JavaScript.
  - Make every heading one colour with CSS.
  - Insert one product with its price into a table in SQL.
  - Declare a shopping basket with two products and their prices in JavaScript.
  - Save one line of text to a file in Python.
  - Load a JSON file from disk in Python.
  - Print the names of the files in some folder, in JavaScript.
  - Give an example of adding a column to a table in SQL.
  - Show a curl command that downloads a page.
  - Describe one book with its title as a record in JavaScript.
  - Throw an error with a message when a number is negative, in JavaScript.
  - Multiply two numbers, keep what comes out in a variable and print it, in JavaScript.
  - Add up a list with a loop in JavaScript.
  - Use a loop to count how many numbers of a list are negative, in JavaScript.
  - Visit everything in a list with a for-each loop in JavaScript.
  - Go through a file line by line in Python.
  - Catch a failure and print its message in JavaScript.
  - Call a web address and print the status code, in JavaScript.
  - Define a JavaScript function that triples a number, and then call it.
  - Print the remainder of a division in JavaScript, with the output in a comment.
  - Is there a catch in comparing floats in JavaScript? Answer in one line of code
    and a sentence.
  - Name two ways to copy a list in JavaScript.
  - Swap two variables in JavaScript, and say in a sentence how it works.
  - Which built-in should I take to sort in JavaScript? One sentence.
  - Round a float to an integer in JavaScript, and say what follows from the method.
  - Remove the spaces around a string in JavaScript, and say what to change for one
    side only.
  - Give the first element of a list in JavaScript, and state what the code takes
    for granted.
  - Connect to a database in JavaScript, and tell me what to fill in.
  - Name one use for a set in JavaScript, in a sentence.
  - Write a JavaScript function for the last character of a string, and say what it
    does when that is empty.
  - Log a short message in JavaScript.
  - Write a JavaScript function that returns the word for a number's sign.
  - Define a JavaScript function that tells odd from even.
  - Give me a JSON example of a customer with an id, a full name, an email address
    and a home town.
  - Put the first names of three friends in a list and print each, in JavaScript.
  - Sort the names of three guests alphabetically in JavaScript, with sample data.
  - Join a first name and a surname into one string in JavaScript, with an example.
  - Keep the name of a city in a variable and print it, in JavaScript.
  - Declare a list of two cities in JavaScript, and loop over it.
  - Declare a list of fruit in JavaScript, and print the first one.
  - Take a sample word and print how long it is, in JavaScript.
  - Declare a list of a few words in JavaScript, and join them with commas.
  - Sort a list of three sample words in Java.
  - Break a sample sentence into its words in JavaScript.
  - Declare a list of a few integers in JavaScript, and print its length.
  - Print the biggest of some sample numbers in JavaScript.
  - Loop over some sample integers and print each one, in JavaScript.
  - Keep an integer in a variable and print it, in JavaScript.
  - Set an age variable in Java, and say whether that person is an adult.
  - Describe one product with its name and price as a record in JavaScript.
  - Declare a list of a few prices and add them up, in Java.
  - Declare a floating-point number in JavaScript, and round it down.
  - Keep a bank balance in a variable and print it, in JavaScript.
  - Show a record with a numeric id and a name in Python.
  - Parse a sample date written in ISO form in JavaScript.
  - Split a sample time of day into hours and minutes in Java.
  - Keep a favourite colour in a variable in Python.
  - Show the stock of two products in a map in JavaScript.
  - Declare a shopping basket with two products and their prices in Java.
  - Open a text file and print what is in it, in JavaScript.
  - Load a JSON file from disk in JavaScript.
  - Print the names of the files in some folder, in Java.
  - What does an SQL INSERT look like? Use made-up data.
  - Send a GET request to a sample address in JavaScript.
  - Describe one book with its title as a record in Java.
  - Throw an error with a message when a number is negative, in Java.
  - Multiply two numbers, keep what comes out in a variable and print it, in Java.
  - Add up a list with a loop in Java.
  - Use a loop to count how many numbers of a list are negative, in Java.
  - Visit everything in a list with a for-each loop in Java.
  - Catch a failure and print its message in Java.
  - Call a web address and print the status code, in Java.
  - Define a Java function that triples a number, and then call it.
  - Print the remainder of a division in Java, with the output in a comment.
  - Is there a catch in comparing floats in Java? Answer in one line of code and a
    sentence.
  - Name two ways to copy a list in Java.
  - Swap two variables in Java, and say in a sentence how it works.
  - Which built-in should I take to sort in Java? One sentence.
  - Round a float to an integer in Java, and say what follows from the method.
  - Remove the spaces around a string in Java, and say what to change for one side
    only.
  - Give the first element of a list in Java, and state what the code takes for granted.
  - Connect to a database in Java, and tell me what to fill in.
  - Name one use for a set in Java, in a sentence.
  - Write a Java function for the last character of a string, and say what it does
    when that is empty.
  - Write a Java function that returns the word for a number's sign.
  - Build a record of one person, with name, age and city, in JavaScript.
  - Map three pupils to their ages in JavaScript.
  - Show a leaderboard of three players and their points in JavaScript.
  - Split somebody's full name in two in JavaScript, and show it on a sample.
  - Show a nested address with a street and a city inside a profile in JavaScript.
  - Describe a trip from one city to another as a record in JavaScript.
  - Look up the price of a fruit in a map in JavaScript.
  - Show me how to get the final letter of a word in JavaScript.
  - Glue two sample words together in JavaScript.
  - Sort a list of three sample words in TypeScript.
  - Store a short sentence and print it in capitals, in JavaScript.
  - Show how to add one more number to the end of a list in JavaScript.
  - Show how to take the first two elements of a list of numbers in JavaScript.
  - Show how to test whether a list of numbers holds a given one in JavaScript.
  - Turn a sample integer into text in JavaScript.
  - Set an age variable in TypeScript, and say whether that person is an adult.
  - Keep a price in a variable and print it with a dollar sign, in JavaScript.
  - Declare a list of a few prices and add them up, in TypeScript.
  - Keep a parcel's weight in kilograms in a variable and print it, in JavaScript.
  - Set a monthly budget in JavaScript, and print what it comes to in a year.
  - Show a record with a numeric id and a name in JavaScript.
  - Parse a sample date written in ISO form in Java.
  - Split a sample time of day into hours and minutes in TypeScript.
  - Keep a favourite colour in a variable in JavaScript.
  - Show the stock of two products in a map in Java.
  - Declare a shopping basket with two products and their prices in TypeScript.
  - Save one line of text to a file in JavaScript.
  - Load a JSON file from disk in Java.
  - Print the names of the files in some folder, in TypeScript.
  - Show a SELECT with a WHERE and an ORDER BY.
  - Send a GET request to a sample address in Java.
  - Describe one book with its title as a record in TypeScript.
  - Throw an error with a message when a number is negative, in TypeScript.
  - Multiply two numbers, keep what comes out in a variable and print it, in TypeScript.
  - Add up a list with a loop in TypeScript.
  - Use a loop to count how many numbers of a list are negative, in TypeScript.
  - Visit everything in a list with a for-each loop in TypeScript.
  - Catch a failure and print its message in TypeScript.
  - Call a web address and print the status code, in TypeScript.
  - Define a TypeScript function that triples a number, and then call it.
  - Print the remainder of a division in TypeScript, with the output in a comment.
  - Is there a catch in comparing floats in TypeScript? Answer in one line of code
    and a sentence.
  - Name two ways to copy a list in TypeScript.
  - Swap two variables in TypeScript, and say in a sentence how it works.
  - Which built-in should I take to sort in TypeScript? One sentence.
  - Round a float to an integer in TypeScript, and say what follows from the method.
  - Remove the spaces around a string in TypeScript, and say what to change for one
    side only.
  - Give the first element of a list in TypeScript, and state what the code takes
    for granted.
  - Connect to a database in TypeScript, and tell me what to fill in.
  - Name one use for a set in TypeScript, in a sentence.
  - Write a TypeScript function for the last character of a string, and say what it
    does when that is empty.
  - Write a TypeScript function that returns the word for a number's sign.
  - In JavaScript, keep someone's name and age in variables, and print a sentence
    with both.
  - Put the first names of three friends in a list and print each, in Java.
  - Sort the names of three guests alphabetically in Java, with sample data.
  - Join a first name and a surname into one string in Java, with an example.
  - Keep the name of a city in a variable and print it, in Java.
  - Declare a list of two cities in Java, and loop over it.
  - Declare a list of fruit in Java, and print the first one.
  - Take a sample word and print how long it is, in Java.
  - Declare a list of a few words in Java, and join them with commas.
  - Sort a list of three sample words in Go.
  - Break a sample sentence into its words in Java.
  - Declare a list of a few integers in Java, and print its length.
  - Print the biggest of some sample numbers in Java.
  - Loop over some sample integers and print each one, in Java.
  - Keep an integer in a variable and print it, in Java.
  - Set an age variable in Go, and say whether that person is an adult.
  - Describe one product with its name and price as a record in Java.
  - Declare a list of a few prices and add them up, in Go.
  - Declare a floating-point number in Java, and round it down.
  - Keep a bank balance in a variable and print it, in Java.
  - Show a record with a numeric id and a name in Java.
  - Parse a sample date written in ISO form in TypeScript.
  - Split a sample time of day into hours and minutes in Go.
  - Keep a favourite colour in a variable in Java.
  - Show the stock of two products in a map in TypeScript.
  - Declare a shopping basket with two products and their prices in Go.
  - Open a text file and print what is in it, in Java.
  - Load a JSON file from disk in TypeScript.
  - Print the names of the files in some folder, in Go.
  - Send a GET request to a sample address in TypeScript.
  - Describe one book with its title as a record in Go.
  - Throw an error with a message when a number is negative, in Go.
  - Multiply two numbers, keep what comes out in a variable and print it, in Go.
  - Add up a list with a loop in Go.
  - Use a loop to count how many numbers of a list are negative, in Go.
  - Visit everything in a list with a for-each loop in Go.
  - Catch a failure and print its message in Go.
  - Call a web address and print the status code, in Go.
  - Define a Go function that triples a number, and then call it.
  - Print the remainder of a division in Go, with the output in a comment.
  - Is there a catch in comparing floats in Go? Answer in one line of code and a sentence.
  - Name two ways to copy a list in Go.
  - Swap two variables in Go, and say in a sentence how it works.
  - Which built-in should I take to sort in Go? One sentence.
  - Round a float to an integer in Go, and say what follows from the method.
  - Remove the spaces around a string in Go, and say what to change for one side only.
  - Give the first element of a list in Go, and state what the code takes for granted.
  - Connect to a database in Go, and tell me what to fill in.
  - Name one use for a set in Go, in a sentence.
  - Write a Go function for the last character of a string, and say what it does when
    that is empty.
  - Write a Go function that returns the word for a number's sign.
  - Build a record of one person, with name, age and city, in Java.
  - Map three pupils to their ages in Java.
  - Show a leaderboard of three players and their points in Java.
  - Split somebody's full name in two in Java, and show it on a sample.
  - Show a nested address with a street and a city inside a profile in Java.
  - Describe a trip from one city to another as a record in Java.
  - Look up the price of a fruit in a map in Java.
  - Show me how to get the final letter of a word in Java.
  - Glue two sample words together in Java.
  - Sort a list of three sample words in C++.
  - Store a short sentence and print it in capitals, in Java.
  - Show how to add one more number to the end of a list in Java.
  - Show how to take the first two elements of a list of numbers in Java.
  - Show how to test whether a list of numbers holds a given one in Java.
  - Turn a sample integer into text in Java.
  - Set an age variable in C++, and say whether that person is an adult.
  - Keep a price in a variable and print it with a dollar sign, in Java.
  - Declare a list of a few prices and add them up, in C++.
  - Keep a parcel's weight in kilograms in a variable and print it, in Java.
  - Set a monthly budget in Java, and print what it comes to in a year.
  - Show a record with a numeric id and a name in TypeScript.
  - Parse a sample date written in ISO form in Go.
  - Split a sample time of day into hours and minutes in C++.
  - Keep a favourite colour in a variable in TypeScript.
  - Show the stock of two products in a map in Go.
  - Declare a shopping basket with two products and their prices in C++.
  - Save one line of text to a file in Java.
  - Load a JSON file from disk in Go.
  - Print the names of the files in some folder, in C++.
  - Send a GET request to a sample address in Go.
  - Describe one book with its title as a record in C++.
  - Throw an error with a message when a number is negative, in C++.
  - Multiply two numbers, keep what comes out in a variable and print it, in C++.
  - Add up a list with a loop in C++.
  - Use a loop to count how many numbers of a list are negative, in C++.
  - Visit everything in a list with a for-each loop in C++.
  - Catch a failure and print its message in C++.
  - Call a web address and print the status code, in C++.
  - Define a C++ function that triples a number, and then call it.
  - Print the remainder of a division in C++, with the output in a comment.
  - Is there a catch in comparing floats in C++? Answer in one line of code and a
    sentence.
  - Name two ways to copy a list in C++.
  - Swap two variables in C++, and say in a sentence how it works.
  - Which built-in should I take to sort in C++? One sentence.
  - Round a float to an integer in C++, and say what follows from the method.
  - Remove the spaces around a string in C++, and say what to change for one side
    only.
  - Give the first element of a list in C++, and state what the code takes for granted.
  - Connect to a database in C++, and tell me what to fill in.
  - Name one use for a set in C++, in a sentence.
  - Write a C++ function for the last character of a string, and say what it does
    when that is empty.
  - Write a C++ function that returns the word for a number's sign.
  - In Java, keep someone's name and age in variables, and print a sentence with both.
  - Put the first names of three friends in a list and print each, in TypeScript.
  - Sort the names of three guests alphabetically in TypeScript, with sample data.
  - Join a first name and a surname into one string in TypeScript, with an example.
  - Keep the name of a city in a variable and print it, in TypeScript.
  - Declare a list of two cities in TypeScript, and loop over it.
  - Declare a list of fruit in TypeScript, and print the first one.
  - Take a sample word and print how long it is, in TypeScript.
  - Declare a list of a few words in TypeScript, and join them with commas.
  - Sort a list of three sample words in Ruby.
  - Break a sample sentence into its words in TypeScript.
  - Declare a list of a few integers in TypeScript, and print its length.
  - Print the biggest of some sample numbers in TypeScript.
  - Loop over some sample integers and print each one, in TypeScript.
  - Keep an integer in a variable and print it, in TypeScript.
  - Set an age variable in Ruby, and say whether that person is an adult.
  - Describe one product with its name and price as a record in TypeScript.
  - Declare a list of a few prices and add them up, in Ruby.
  - Declare a floating-point number in TypeScript, and round it down.
  - Keep a bank balance in a variable and print it, in TypeScript.
  - Show a record with a numeric id and a name in Go.
  - Parse a sample date written in ISO form in C++.
  - Split a sample time of day into hours and minutes in Ruby.
  - Keep a favourite colour in a variable in Go.
  - Show the stock of two products in a map in C++.
  - Declare a shopping basket with two products and their prices in Ruby.
  - Open a text file and print what is in it, in TypeScript.
  - Load a JSON file from disk in C++.
  - Print the names of the files in some folder, in Ruby.
  - Send a GET request to a sample address in C++.
  - Describe one book with its title as a record in Ruby.
  - Throw an error with a message when a number is negative, in Ruby.
  - Multiply two numbers, keep what comes out in a variable and print it, in Ruby.
  - Add up a list with a loop in Ruby.
  - Use a loop to count how many numbers of a list are negative, in Ruby.
  - Visit everything in a list with a for-each loop in Ruby.
  - Catch a failure and print its message in Ruby.
  - Call a web address and print the status code, in Ruby.
  - Define a Ruby function that triples a number, and then call it.
  - Print the remainder of a division in Ruby, with the output in a comment.
  - Is there a catch in comparing floats in Ruby? Answer in one line of code and a
    sentence.
  - Name two ways to copy a list in Ruby.
  - Swap two variables in Ruby, and say in a sentence how it works.
  - Which built-in should I take to sort in Ruby? One sentence.
  - Round a float to an integer in Ruby, and say what follows from the method.
  - Remove the spaces around a string in Ruby, and say what to change for one side
    only.
  - Give the first element of a list in Ruby, and state what the code takes for granted.
  - Connect to a database in Ruby, and tell me what to fill in.
  - Name one use for a set in Ruby, in a sentence.
  - Write a Ruby function for the last character of a string, and say what it does
    when that is empty.
  - Write a Ruby function that returns the word for a number's sign.
  - Build a record of one person, with name, age and city, in TypeScript.
  - Map three pupils to their ages in TypeScript.
  - Show a leaderboard of three players and their points in TypeScript.
  - Split somebody's full name in two in TypeScript, and show it on a sample.
  - Show a nested address with a street and a city inside a profile in TypeScript.
  - Describe a trip from one city to another as a record in TypeScript.
  - Look up the price of a fruit in a map in TypeScript.
  - Show me how to get the final letter of a word in TypeScript.
  - Glue two sample words together in TypeScript.
  - Sort a list of three sample words in C#.
  - Store a short sentence and print it in capitals, in TypeScript.
  - Show how to add one more number to the end of a list in TypeScript.
  - Show how to take the first two elements of a list of numbers in TypeScript.
  - Show how to test whether a list of numbers holds a given one in TypeScript.
  - Turn a sample integer into text in TypeScript.
  - Set an age variable in C#, and say whether that person is an adult.
  - Keep a price in a variable and print it with a dollar sign, in TypeScript.
  - Declare a list of a few prices and add them up, in C#.
  - Keep a parcel's weight in kilograms in a variable and print it, in TypeScript.
  - Set a monthly budget in TypeScript, and print what it comes to in a year.
  - Show a record with a numeric id and a name in C++.
  - Parse a sample date written in ISO form in Ruby.
  - Split a sample time of day into hours and minutes in C#.
  - Keep a favourite colour in a variable in C++.
  - Show the stock of two products in a map in Ruby.
  - Declare a shopping basket with two products and their prices in C#.
  - Save one line of text to a file in TypeScript.
  - Load a JSON file from disk in Ruby.
  - Print the names of the files in some folder, in C#.
  - Send a GET request to a sample address in Ruby.
  - Describe one book with its title as a record in C#.
  - Throw an error with a message when a number is negative, in C#.
  - Multiply two numbers, keep what comes out in a variable and print it, in C#.
  - Add up a list with a loop in C#.
  - Use a loop to count how many numbers of a list are negative, in C#.
  - Visit everything in a list with a for-each loop in C#.
  - Catch a failure and print its message in C#.
  - Call a web address and print the status code, in C#.
  - Define a C# function that triples a number, and then call it.
  - Print the remainder of a division in C#, with the output in a comment.
  - Is there a catch in comparing floats in C#? Answer in one line of code and a sentence.
  - Name two ways to copy a list in C#.
  - Swap two variables in C#, and say in a sentence how it works.
  - Which built-in should I take to sort in C#? One sentence.
  - Round a float to an integer in C#, and say what follows from the method.
  - Remove the spaces around a string in C#, and say what to change for one side only.
  - Give the first element of a list in C#, and state what the code takes for granted.
  - Connect to a database in C#, and tell me what to fill in.
  - Name one use for a set in C#, in a sentence.
  - Write a C# function for the last character of a string, and say what it does when
    that is empty.
  - Write a C# function that returns the word for a number's sign.
  - In TypeScript, keep someone's name and age in variables, and print a sentence
    with both.
  - Put the first names of three friends in a list and print each, in Go.
  - Sort the names of three guests alphabetically in Go, with sample data.
  - Join a first name and a surname into one string in Go, with an example.
  - Keep the name of a city in a variable and print it, in Go.
  - Declare a list of two cities in Go, and loop over it.
  - Declare a list of fruit in Go, and print the first one.
  - Take a sample word and print how long it is, in Go.
  - Declare a list of a few words in Go, and join them with commas.
  - Break a sample sentence into its words in Go.
  - Declare a list of a few integers in Go, and print its length.
  - Print the biggest of some sample numbers in Go.
  - Loop over some sample integers and print each one, in Go.
  - Keep an integer in a variable and print it, in Go.
  - Describe one product with its name and price as a record in Go.
  - Declare a floating-point number in Go, and round it down.
  - Keep a bank balance in a variable and print it, in Go.
  - Show a record with a numeric id and a name in Ruby.
  - Parse a sample date written in ISO form in C#.
  - Keep a favourite colour in a variable in Ruby.
  - Show the stock of two products in a map in C#.
  - Open a text file and print what is in it, in Go.
  - Load a JSON file from disk in C#.
  - Send a GET request to a sample address in C#.
  - Build a record of one person, with name, age and city, in Go.
  - Map three pupils to their ages in Go.
  - Show a leaderboard of three players and their points in Go.
  - Split somebody's full name in two in Go, and show it on a sample.
  - Show a nested address with a street and a city inside a profile in Go.
  - Describe a trip from one city to another as a record in Go.
  - Look up the price of a fruit in a map in Go.
  - Show me how to get the final letter of a word in Go.
  - Glue two sample words together in Go.
  - Store a short sentence and print it in capitals, in Go.
  - Show how to add one more number to the end of a list in Go.
  - Show how to take the first two elements of a list of numbers in Go.
  - Show how to test whether a list of numbers holds a given one in Go.
  - Turn a sample integer into text in Go.
  - Keep a price in a variable and print it with a dollar sign, in Go.
  - Keep a parcel's weight in kilograms in a variable and print it, in Go.
  - Set a monthly budget in Go, and print what it comes to in a year.
  - Show a record with a numeric id and a name in C#.
  - Keep a favourite colour in a variable in C#.
  - Save one line of text to a file in Go.
  - In Go, keep someone's name and age in variables, and print a sentence with both.
  - Put the first names of three friends in a list and print each, in C++.
  - Sort the names of three guests alphabetically in C++, with sample data.
  - Join a first name and a surname into one string in C++, with an example.
  - Keep the name of a city in a variable and print it, in C++.
  - Declare a list of two cities in C++, and loop over it.
  - Declare a list of fruit in C++, and print the first one.
  - Take a sample word and print how long it is, in C++.
  - Declare a list of a few words in C++, and join them with commas.
  - Break a sample sentence into its words in C++.
  - Declare a list of a few integers in C++, and print its length.
  - Print the biggest of some sample numbers in C++.
  - Loop over some sample integers and print each one, in C++.
  - Keep an integer in a variable and print it, in C++.
  - Describe one product with its name and price as a record in C++.
  - Declare a floating-point number in C++, and round it down.
  - Keep a bank balance in a variable and print it, in C++.
  - Open a text file and print what is in it, in C++.
  - Build a record of one person, with name, age and city, in C++.
  - Map three pupils to their ages in C++.
  - Show a leaderboard of three players and their points in C++.
  - Split somebody's full name in two in C++, and show it on a sample.
  - Show a nested address with a street and a city inside a profile in C++.
  - Describe a trip from one city to another as a record in C++.
  - Look up the price of a fruit in a map in C++.
  - Show me how to get the final letter of a word in C++.
  - Glue two sample words together in C++.
  - Store a short sentence and print it in capitals, in C++.
  - Show how to add one more number to the end of a list in C++.
  - Show how to take the first two elements of a list of numbers in C++.
  - Show how to test whether a list of numbers holds a given one in C++.
  - Turn a sample integer into text in C++.
  - Keep a price in a variable and print it with a dollar sign, in C++.
  - Keep a parcel's weight in kilograms in a variable and print it, in C++.
  - Set a monthly budget in C++, and print what it comes to in a year.
  - Save one line of text to a file in C++.
  - In C++, keep someone's name and age in variables, and print a sentence with both.
  - Put the first names of three friends in a list and print each, in Ruby.
  - Sort the names of three guests alphabetically in Ruby, with sample data.
  - Join a first name and a surname into one string in Ruby, with an example.
  - Keep the name of a city in a variable and print it, in Ruby.
  - Declare a list of two cities in Ruby, and loop over it.
  - Declare a list of fruit in Ruby, and print the first one.
  - Take a sample word and print how long it is, in Ruby.
  - Declare a list of a few words in Ruby, and join them with commas.
  - Break a sample sentence into its words in Ruby.
  - Declare a list of a few integers in Ruby, and print its length.
  - Print the biggest of some sample numbers in Ruby.
  - Loop over some sample integers and print each one, in Ruby.
  - Keep an integer in a variable and print it, in Ruby.
  - Describe one product with its name and price as a record in Ruby.
  - Declare a floating-point number in Ruby, and round it down.
  - Keep a bank balance in a variable and print it, in Ruby.
  - Open a text file and print what is in it, in Ruby.
  - Build a record of one person, with name, age and city, in Ruby.
  - Map three pupils to their ages in Ruby.
  - Show a leaderboard of three players and their points in Ruby.
  - Split somebody's full name in two in Ruby, and show it on a sample.
  - Show a nested address with a street and a city inside a profile in Ruby.
  - Describe a trip from one city to another as a record in Ruby.
  - Look up the price of a fruit in a map in Ruby.
  - Show me how to get the final letter of a word in Ruby.
  - Glue two sample words together in Ruby.
  - Store a short sentence and print it in capitals, in Ruby.
  - Show how to add one more number to the end of a list in Ruby.
  - Show how to take the first two elements of a list of numbers in Ruby.
  - Show how to test whether a list of numbers holds a given one in Ruby.
  - Turn a sample integer into text in Ruby.
  - Keep a price in a variable and print it with a dollar sign, in Ruby.
  - Keep a parcel's weight in kilograms in a variable and print it, in Ruby.
  - Set a monthly budget in Ruby, and print what it comes to in a year.
  - Save one line of text to a file in Ruby.
  - In Ruby, keep someone's name and age in variables, and print a sentence with both.
  - Put the first names of three friends in a list and print each, in C#.
  - Sort the names of three guests alphabetically in C#, with sample data.
  - Join a first name and a surname into one string in C#, with an example.
  - Keep the name of a city in a variable and print it, in C#.
  - Declare a list of two cities in C#, and loop over it.
  - Declare a list of fruit in C#, and print the first one.
  - Take a sample word and print how long it is, in C#.
  - Declare a list of a few words in C#, and join them with commas.
  - Break a sample sentence into its words in C#.
  - Declare a list of a few integers in C#, and print its length.
  - Print the biggest of some sample numbers in C#.
  - Loop over some sample integers and print each one, in C#.
  - Keep an integer in a variable and print it, in C#.
  - Describe one product with its name and price as a record in C#.
  - Declare a floating-point number in C#, and round it down.
  - Keep a bank balance in a variable and print it, in C#.
  - Open a text file and print what is in it, in C#.
  - Build a record of one person, with name, age and city, in C#.
  - Map three pupils to their ages in C#.
  - Show a leaderboard of three players and their points in C#.
  - Split somebody's full name in two in C#, and show it on a sample.
  - Show a nested address with a street and a city inside a profile in C#.
  - Describe a trip from one city to another as a record in C#.
  - Look up the price of a fruit in a map in C#.
  - Show me how to get the final letter of a word in C#.
  - Glue two sample words together in C#.
  - Store a short sentence and print it in capitals, in C#.
  - Show how to add one more number to the end of a list in C#.
  - Show how to take the first two elements of a list of numbers in C#.
  - Show how to test whether a list of numbers holds a given one in C#.
  - Turn a sample integer into text in C#.
  - Keep a price in a variable and print it with a dollar sign, in C#.
  - Keep a parcel's weight in kilograms in a variable and print it, in C#.
  - Set a monthly budget in C#, and print what it comes to in a year.
  - Save one line of text to a file in C#.
  - In C#, keep someone's name and age in variables, and print a sentence with both.
  looks:
  - 64
  - 128
  - 256
  - 512
  max_tokens: 128
  temperature: 0.8
  references:
  - model: HuggingFaceTB/SmolLM2-135M-Instruct
    revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac
  - model: EleutherAI/pythia-160m
    revision: 50f5173d932e8e61f858120bcb800b97af589f46
